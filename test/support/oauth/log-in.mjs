// Stands in for a browser script: follows the authorization URL, and logs in at the page of test/support/oauth/provider.ts.
const cookies = [];
for (let url = new URL(process.argv[2]); url; ) {
  if (url.pathname.startsWith('/interaction/')) url.search = '?user=ada';
  const { headers } = await fetch(url, { redirect: 'manual', headers: { Cookie: cookies.join('; ') } });
  cookies.unshift(...headers.getSetCookie().map((line) => line.split(';')[0]));
  url = headers.has('location') && new URL(headers.get('location'), url);
}
