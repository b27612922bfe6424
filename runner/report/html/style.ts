/** Every text color has a contrast ratio of at least 4.5:1 with its background, and color is never the only indicator. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f5f6f8; --line: #d3d8df; --text: #1b2028; --muted: #535c69;
  --link: #0a55c2; --pass: #11632f; --pass-bg: #e4f5e9; --fail: #ab1620; --fail-bg: #fdeaea; --warn: #774c00;
  --warn-bg: #fdf2d3; }
@media (prefers-color-scheme: dark) { :root { --page: #12151a; --panel: #1c2129; --line: #39414d; --text: #e7eaef;
  --muted: #a6afbc; --link: #82b6ff; --pass: #74d894; --pass-bg: #14301e; --fail: #ff9c9c; --fail-bg: #3e191c;
  --warn: #f1c768; --warn-bg: #372b0f; } }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; max-width: 74rem; padding: 1.5rem 1.25rem 4rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 2rem 0 .6rem; font-size: 1.1rem; }
h3 { margin: 0 0 .4rem; font-size: 1rem; }
p, ul { margin: .3rem 0; }
a { color: var(--link); }
pre, code, #rows td:nth-child(2) { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: 0; padding: .5rem .7rem; border-radius: 6px; background: var(--panel); white-space: pre-wrap; }
small, dt, thead th, label, output { color: var(--muted); font-size: 13px; font-weight: 400; }
.pass { color: var(--pass); background: var(--pass-bg); }
.fail { color: var(--fail); background: var(--fail-bg); }
.warn, .error { color: var(--warn); background: var(--warn-bg); }
.skip, .not-applicable, .non-gating, .untested { color: var(--muted); background: var(--panel); }
header { padding: 1rem 1.25rem; border-radius: 8px; }
header p { color: var(--text); }
.badge { padding: .1rem .5rem; border-radius: 1rem; font-size: 12px; font-weight: 600; white-space: nowrap; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .35rem .5rem; text-align: left; vertical-align: top; }
#targets { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 0 1.25rem;
  margin: .75rem 0; padding: 0; }
#targets li { overflow: hidden; line-height: 1.55rem; text-overflow: ellipsis; white-space: nowrap; }
#targets .badge { display: inline-block; min-width: 3.2rem; line-height: 1rem; text-align: center; }
#causes { min-width: 46rem; table-layout: fixed; font-size: 13px; }
#causes tbody tr { border-top: 1px solid var(--line); }
#causes th:nth-child(2) { width: 44%; }
#matrix { min-width: 46rem; height: 1px; table-layout: fixed; }
#matrix td { height: 100%; padding: 3px; }
#matrix tbody th { padding-left: 0; vertical-align: middle; }
#matrix small { display: block; }
.cell { display: block; height: 100%; padding: .45rem .6rem; border-radius: 6px; text-decoration: none; }
.cell small { color: inherit; }
a.cell:hover { outline: 2px solid; }
form { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .5rem .75rem; align-items: end;
  margin-top: 1.5rem; padding: .6rem 0; border-bottom: 1px solid var(--line); background: var(--page); }
label { display: grid; }
label:first-child { flex: 1 1 12rem; }
input, select, button { height: 2rem; max-width: 100%; padding: 0 .5rem; border: 1px solid var(--muted);
  border-radius: 6px; background: var(--page); color: var(--text); font: inherit; font-size: 14px; }
output { min-width: 9rem; line-height: 2rem; text-align: right; }
.card { margin: .5rem 0; padding: .55rem .8rem; border: 1px solid var(--line); border-radius: 8px;
  scroll-margin-top: 5.5rem; content-visibility: auto; contain-intrinsic-size: auto 1.5rem; }
.card > h2 { margin-top: 0; }
.card:target { border-color: var(--link); }
summary { cursor: pointer; }
summary code { margin: 0 .4rem; font-weight: 600; }
.message { margin: .5rem 0; white-space: pre-wrap; }
.card:not([open]) .preview { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.preview { display: none; }
.cause { margin: 1rem 0; padding-left: 1rem; border-left: 4px solid var(--fail); }
dl { display: grid; grid-template-columns: fit-content(14rem) minmax(0, 1fr); gap: .4rem 1rem; margin: .4rem 0;
  align-items: baseline; }
dt { min-width: 4rem; }
dd { margin: 0; white-space: pre-wrap; }
.section { margin-top: 1rem; }
.section > summary { font-weight: 600; }
.rerun { user-select: all; }
.added { color: var(--pass); }
.removed { color: var(--fail); }
#checks table { min-width: 46rem; table-layout: fixed; }
#checks th:nth-child(1) { width: 8.5rem; }
#checks th:nth-child(3) { width: 15rem; }
#rows td { border-top: 1px solid var(--line); font-size: 13px; }
#more { margin-top: .75rem; }
@media (max-width: 46rem) { form { position: static; } dl { grid-template-columns: minmax(0, 1fr); } }
@media print { form, #more { display: none; } }
`;
