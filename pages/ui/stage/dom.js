// Building elements. Text is only ever set as text, since labels come from people's tables.

/** An HTML element with these properties, and children that are elements or text. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

/** An SVG element with these attributes. */
function draw(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

/** The pen of a blank canvas of this size. */
function clear(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height })
  const pen = canvas.getContext("2d")
  pen.clearRect(0, 0, width, height)
  return pen
}

function place(element, pixels) {
  for (const [name, value] of Object.entries(pixels)) element.style[name] = `${value}px`
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value))
}
