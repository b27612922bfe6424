contracts: [shop.ts]
only: ["contract/*"]
targets:
  north:
    url: http://127.0.0.1:3001/mcp
    start: node north.mjs
  south:
    url: http://127.0.0.1:3002/mcp
    start: node south.mjs
