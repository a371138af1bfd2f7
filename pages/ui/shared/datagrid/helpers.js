// What grid.js needs that knows nothing of a grid. The two are sent as one script.
const clamp = (value, low, high) => Math.max(low, Math.min(value, high))
const range = (start, length) => Array.from({ length }, (_, step) => start + step)

function make(tag, className, parent, attributes = {}) {
  const element = Object.assign(document.createElement(tag), { className })
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  return parent.appendChild(element)
}

// Spreadsheets put tabs between cells, and quotes around a cell that holds a tab, a line break or a quote.
function readBlock(text) {
  const lines = [[]]
  const cells = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n)/gy
  for (const [, quoted, bare, end] of text.replace(/\r\n?/g, "\n").replace(/\n*$/, "\n").matchAll(cells)) {
    const isWrapped = quoted !== undefined && /[\t\n"]/.test(quoted)
    const cell = isWrapped ? quoted.replaceAll('""', '"').replace(/\s+/g, " ") : (bare ?? `"${quoted}"`)
    lines.at(-1).push(cell)
    if (end === "\n") lines.push([])
  }
  lines.pop()
  const width = lines.reduce((most, line) => Math.max(most, line.length), 0)
  return lines.map(line => range(0, width).map(at => line[at] ?? ""))
}

const writeCell = text => (/[\t\n"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)
