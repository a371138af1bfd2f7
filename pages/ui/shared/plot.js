// What the main plot needs from the page around it, and from fingers. Its own signals see neither.
if (!window.boxscanWatchesPlot) {
  window.boxscanWatchesPlot = true
  const ZOOM_PER_WHEEL_PIXEL = Math.log(1.001)
  const FINGER_REACH = 12 // pixels
  const listen = (type, handle) =>
    addEventListener(
      type,
      event => {
        const chart = event.target.closest?.(".st-key-plot svg.marks")
        if (chart) handle(event, chart)
      },
      { capture: true, passive: false },
    )
  const measureSpread = ({ touches: [a, b] }) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY)
  // A finger is wider than a dot, so it holds the nearest row within reach.
  const findRow = ({ clientX, clientY }, chart) => {
    let [nearest, reach] = [undefined, FINGER_REACH]
    for (const dot of chart.querySelectorAll(".mark-symbol path")) {
      const { x, y, width, height } = dot.getBoundingClientRect()
      const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY)
      if (distance < reach && dot.__data__?.cursor === "move") [nearest, reach] = [dot.__data__.datum, distance]
    }
    return nearest
  }
  let spread = 0
  let holdsRow = false

  listen("pointerdown", (event, chart) => {
    // A press that closes a menu does nothing else. One that leaves a text box commits its text first.
    const menus = "[data-testid=stPopoverBody], [role=listbox], [role=menu], .card:not([hidden])"
    const roots = [document, document.querySelector(".st-key-stage [data-testid=stBidiComponentIsolated]")?.shadowRoot]
    event.closesMenu = roots.some(root => root?.querySelector(menus))
    document.activeElement.blur()
    event.row = event.pointerType === "touch" ? findRow(event, chart) : undefined
    holdsRow = Boolean(event.row)
  })
  // One finger scrolls the page, unless it holds a row. Two zoom, as the wheel does.
  listen("touchstart", event => {
    if (event.touches.length === 2) spread = measureSpread(event)
    if (event.cancelable && (holdsRow || event.touches.length === 2)) event.preventDefault()
  })
  listen("touchmove", (event, chart) => {
    if (event.touches.length !== 2) return
    if (event.cancelable) event.preventDefault()
    const [a, b] = event.touches
    const middle = { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 }
    const deltaY = Math.log(spread / (spread = measureSpread(event))) / ZOOM_PER_WHEEL_PIXEL
    chart.dispatchEvent(new WheelEvent("wheel", { ...middle, deltaY, bubbles: true, cancelable: true }))
  })
  // A finger never moves off what it touched, so nothing else would take the tooltip away.
  const hideTooltip = () => document.querySelector("#vg-tooltip-element")?.classList.remove("visible")
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, event => event.pointerType === "touch" && setTimeout(hideTooltip, 50))
}
