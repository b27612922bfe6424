/** One check as input to the page's script. All strings are printable. */
export interface CheckRow {
  status: string;
  /** `gating`, or the reason why a failure or warning does not gate. */
  gateState?: string;
  target: string;
  side: string;
  lane: string;
  revision: string;
  name: string;
  message: string;
  /** The element id of its failure's card. */
  cardId?: string;
}

/**
 * Is serialized into the page, so it must not reference anything outside itself. Filters the failure cards and the
 * table of checks, and renders the table in pages so that a large report stays responsive. Its inner functions are methods,
 * because the bundler's `keepNames` wraps any other named function in a helper that the page does not have.
 */
export function startFilters(): void {
  const PAGE_SIZE = 200;
  const form = document.getElementById('filters') as HTMLFormElement;
  const body = document.getElementById('rows') as HTMLTableSectionElement;
  const rows: CheckRow[] = JSON.parse(document.getElementById('data')?.textContent ?? '');
  const searchTexts = rows.map((row) =>
    `${row.target}/${row.lane}/${row.side}/${row.revision}/${row.name} ${row.message}`.toLowerCase(),
  );
  let matches = rows;

  const page = {
    getElement(id: string): HTMLElement {
      return document.getElementById(id) as HTMLElement;
    },

    showNextPage(): void {
      for (const row of matches.slice(body.rows.length, body.rows.length + PAGE_SIZE)) {
        const tableRow = body.insertRow();
        const badge = tableRow.insertCell().appendChild(document.createElement('span'));
        const isNonGating = row.gateState && row.gateState !== 'gating';
        badge.className = `badge ${isNonGating ? 'non-gating' : row.status}`;
        badge.textContent = isNonGating ? `${row.status}, ${row.gateState}` : row.status;
        const name = tableRow.insertCell().appendChild(document.createElement(row.cardId ? 'a' : 'span'));
        name.textContent = row.name;
        if (row.cardId) name.setAttribute('href', `#${row.cardId}`);
        tableRow.insertCell().textContent = `${row.target} · ${row.side === 'client' ? row.side : row.lane} · ${row.revision}`;
        tableRow.insertCell().textContent = row.message;
      }
      page.getElement('more').hidden = body.rows.length === matches.length;
    },

    applyFilters(): void {
      const { search = '', status, ...fields } = Object.fromEntries(new FormData(form)) as Record<string, string>;
      const terms = search.toLowerCase().split(/\s+/);
      const fieldFilters = Object.entries(fields).filter(([, value]) => value);
      matches = rows.filter(
        (row, index) =>
          (!status || row.status === status || row.gateState === status) &&
          fieldFilters.every(([key, value]) => row[key as keyof CheckRow] === value) &&
          terms.every((term) => searchTexts[index]?.includes(term)),
      );
      const cardIds = new Set(matches.map((row) => row.cardId));
      for (const card of document.querySelectorAll<HTMLElement>('.card[id]')) card.hidden = !cardIds.has(card.id);
      for (const group of document.querySelectorAll<HTMLElement>('.group')) {
        group.hidden = !group.querySelector('.card:not([hidden])');
      }
      page.getElement('count').textContent = `${matches.length} of ${rows.length} checks`;
      body.replaceChildren();
      page.showNextPage();
    },
  };

  form.addEventListener('input', page.applyFilters);
  form.addEventListener('submit', (event) => event.preventDefault());
  page.getElement('more').addEventListener('click', page.showNextPage);
  page.getElement('clear').addEventListener('click', () => {
    form.reset();
    page.applyFilters();
  });
  body.addEventListener('click', ({ target }) => {
    if (target instanceof HTMLAnchorElement) page.getElement(target.hash.slice(1)).setAttribute('open', '');
  });
  for (const cell of document.querySelectorAll<HTMLElement>('a.cell')) {
    cell.addEventListener('click', () => {
      form.reset();
      for (const select of form.querySelectorAll('select')) select.value = cell.dataset[select.name] ?? '';
      page.applyFilters();
    });
  }
  for (const section of [form, page.getElement('checks')]) section.hidden = false;
  page.applyFilters();
}
