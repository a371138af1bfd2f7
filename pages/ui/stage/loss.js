// The loss curve, on a logarithmic scale. Dragging along it winds the run back and forth.

const MARGIN = { left: 44, right: 8, top: 16, bottom: 16 }
const LETTER = 5.6 // pixels
const MEANINGS = {
  restart: "Another try, from new random weights. The best try is kept.",
  sharpening: "Scaling the output's weights up, so that it is sure of each row. The boundary stays put.",
  settling: "Moving to the smoothest fit, so that it doesn't depend on the seed.",
  hardening: "Steepening rounded steps into true ones.",
  overshooting: "The steps are too long. Lower the rate.",
  growing: "Adding a bump for each placed row that the design can't meet.",
  changed: "The rows, the network or a setting changed here.",
}

class LossCurve {
  constructor(svg, seek) {
    this.svg = svg
    const seekAt = ({ clientX }) => {
      const box = svg.getBoundingClientRect()
      const share = (clientX - box.x - MARGIN.left) / (box.width - MARGIN.left - MARGIN.right)
      // The axis keeps the length that it had at the press, or it would slide under the pointer.
      if (this.points.length) seek(Math.round(clamp(share, 0, 1) * this.lastAtPress))
    }
    svg.onpointerdown = event => {
      this.lastAtPress = this.last
      svg.setPointerCapture(event.pointerId)
      if (event.pointerType !== "touch") seekAt(event)
    }
    svg.onpointermove = svg.onpointerup = event => svg.hasPointerCapture(event.pointerId) && seekAt(event)
    svg.onkeydown = event => {
      const steps = this.points.map(([step]) => step)
      const [before, after] = [steps.findLast(s => s < this.number), steps.find(s => s > this.number)]
      const step = { ArrowLeft: before, ArrowRight: after, Home: 0, End: this.last }[event.key]
      if (step !== undefined) seek(step), event.preventDefault()
    }
  }

  /** Points are [step, MSE]. While it plays, the curve ends at the `frame` shown. */
  paint({ training, heldOut, marks }, frame, isPlaying) {
    const { clientWidth: width, clientHeight: height } = this.svg
    const reached = points => (isPlaying ? points.filter(([step]) => step <= frame.number) : points)
    const now = frame.mse === null ? [] : [[frame.number, frame.mse]]
    const [points, held] = [[...reached(training), ...(isPlaying ? now : [])], reached(heldOut)]
    const all = [...points, ...held, ...now]
    Object.assign(this, { points, number: frame.number, last: Math.max(1, ...all.map(([step]) => step)) })
    Object.assign(this.svg, { ariaValueNow: frame.number, ariaValueMax: this.last })
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom]
    const text = (x, y, anchor, words, kind = "") => draw("text", { x, y, "text-anchor": anchor, class: kind }, words)
    const axis = draw("path", { class: "axis", d: `M${MARGIN.left},${MARGIN.top}V${bottom}H${right}` })
    if (!points.length)
      return this.svg.replaceChildren(axis, text(width / 2, height / 2, "middle", "Press Play to see the error fall."))
    const errors = all.map(([, mse]) => mse)
    const [low, high] = [Math.min(...errors) / 1.1, Math.max(...errors) * 1.1]
    const x = step => MARGIN.left + ((right - MARGIN.left) * step) / this.last
    const y = mse => bottom - ((bottom - MARGIN.top) * Math.log(mse / low)) / Math.log(high / low)
    const line = (kind, own) =>
      draw("polyline", { class: kind, points: own.map(([s, mse]) => `${x(s).toFixed(1)},${y(mse).toFixed(1)}`) })
    this.svg.replaceChildren(
      axis,
      ...drawMarks(reached(marks), x, bottom, right, this.last),
      line("held", held),
      line("ahead", isPlaying ? [] : points),
      line("training", points.filter(([step]) => step <= frame.number)),
      ...now.map(([step, mse]) => draw("circle", { cx: x(step), cy: y(mse), r: 4.5 })),
      text(MARGIN.left - 5, MARGIN.top + 6, "end", spellError(high)),
      text(MARGIN.left - 5, bottom, "end", spellError(low)),
      text(MARGIN.left, height - 3, "start", "MSE by step"),
      text((MARGIN.left + right) / 2, height - 3, "middle", held.length ? "- - held out" : "", "held"),
      text(right, height - 3, "end", this.last.toLocaleString("en-US")),
    )
  }
}

/** A line for each mark, and its label where there is room. Each label gets a place once, before any is repeated. */
function drawMarks(marks, x, bottom, right, last) {
  const taken = []
  const lasting = marks.map(([step, label], at) => [step, label, (marks[at + 1]?.[0] ?? last) - step])
  lasting.sort((a, b) => b[2] - a[2])
  const isRepeat = mark => lasting.find(other => other[1] === mark[1]) !== mark
  return lasting.toSorted((a, b) => isRepeat(a) - isRepeat(b)).flatMap(([step, label]) => {
    const explain = () => draw("title", {}, MEANINGS[label] ?? label)
    const rule = draw("path", { class: "mark", d: `M${x(step)},${MARGIN.top - 3}V${bottom}` }, explain())
    const width = LETTER * label.length
    const centered = Math.min(x(step) - width / 2, right - width)
    const isFree = start => taken.every(([from, to]) => start > to + 2 || start + width < from - 2)
    const start = [centered, x(step) - 2, x(step) - width + 2].find(at => at + width <= right && isFree(at))
    if (start === undefined) return [rule]
    taken.push([start, start + width])
    return [rule, draw("text", { x: start + width / 2, y: MARGIN.top - 6, "text-anchor": "middle" }, label, explain())]
  })
}

function spellError(mse, digits = 2) {
  return mse < 1e-3 || mse >= 1e5 ? mse.toExponential(digits - 2) : `${+mse.toPrecision(digits)}`
}
