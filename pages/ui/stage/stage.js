// The player. The server sends frames in batches, and the browser shows each in turn, at its own pace.

const LEAST_BUFFERED_MS = 450
const KEPT_COMMANDS = 30
const HANDOVER_MS = 120 // for the chart to decode its own heat map, once the run pauses
const stages = new WeakMap()

export default function ({ parentElement, data, setStateValue }) {
  if (!stages.has(parentElement)) stages.set(parentElement, new Stage(parentElement.querySelector(".stage")))
  const stage = stages.get(parentElement)
  stage.report = commands => setStateValue("commands", commands)
  stage.receive(data)
  return () => stage.dispose()
}

class Stage {
  constructor(root) {
    Object.assign(this, { root, commands: [], queue: [], peeked: null, arrivals: Promise.resolve() })
    const edit = (kind, details) => this.send(kind, { ...details, shape: this.data.scene.shape })
    this.diagram = new Diagram(root, edit, at => ((this.peeked = at), this.paintPlot()))
    this.loss = new LossCurve(root.querySelector(".loss"), number => this.seek(number))
    this.canvas = make("canvas", { className: "under-plot" })
    root.querySelector(".play").onclick = () => (this.isPlaying ? this.pause() : this.play())
    root.querySelector(".reset").onclick = () => this.halt("reset")
    root.querySelector(".step").onclick = () => (this.isPlaying && this.pause(), this.halt("step"))
    this.dismiss = event => event.composedPath().includes(this.diagram.card) || this.diagram.close()
    addEventListener("pointerdown", this.dismiss)
    this.sizes = new ResizeObserver(() => {
      if (this.data?.scene.nodes) this.diagram.arrange()
      if (this.frame) this.show(this.frame)
    })
    this.sizes.observe(root)
  }

  dispose() {
    Object.assign(this, { isPlaying: false, isDisposed: true, peeked: null })
    removeEventListener("pointerdown", this.dismiss)
    this.sizes.disconnect()
    this.paintPlot()
  }

  /** Streamlit passes on only a component's latest value, so each report repeats the last few commands. */
  send(kind, details = {}) {
    const id = Math.max(Date.now(), this.data.seen + 1, (this.commands.at(-1)?.id ?? 0) + 1)
    const earlier = this.commands.filter(command => command.id > this.data.seen).slice(-KEPT_COMMANDS)
    this.report((this.commands = [...earlier, { ...details, id, kind, take: this.data.take }]))
    return id
  }

  get isWaiting() {
    return this.commands.at(-1)?.id > this.data.seen
  }

  play() {
    this.awaited = this.send("play")
    this.setPlaying(true)
  }

  pause() {
    this.halt("pause", { number: this.data.isPlaying ? this.frame.number : null })
  }

  halt(kind, details) {
    this.awaited = this.send(kind, details)
    this.setPlaying(false)
  }

  /** One request at a time, so that a drag never outruns the server. */
  seek(number) {
    this.wanted = this.isWaiting ? number : undefined
    if (this.wanted === undefined && number !== this.frame.number) this.halt("pause", { number })
  }

  setPlaying(isPlaying) {
    this.isPlaying = isPlaying
    this.queue = []
    this.root.classList.toggle("playing", isPlaying)
    this.root.querySelector(".play span").textContent = isPlaying ? "Pause" : "Play"
  }

  /** Pictures are decoded before they are due, and messages are taken in the order that they came. */
  receive(data) {
    const decoding = Promise.all([data.still, ...data.frames].map(decode))
    this.arrivals = this.arrivals.then(async () => this.take(data, ...(await decoding))).catch(reportError)
  }

  take(data, still, ...frames) {
    const before = this.data
    // A run that ends takes its fragment along, and with it any command that was on its way there.
    const isCutOff = before?.isPlaying && !data.isPlaying && this.commands.at(-1)?.id > data.seen
    if (this.isDisposed || (data.seen < this.awaited && !isCutOff)) return
    if (isCutOff) (this.awaited = 0), this.send("again")
    const goesOn = data.isPlaying && before?.isPlaying && before.take === data.take
    this.data = data
    this.root.style.setProperty("--height", `${data.height}px`)
    this.root.style.setProperty("--loss", data.lossShare)
    this.root.dataset.shows = data.scene.nodes ? "network" : data.scene.constants ? "constants" : "loss"
    const isNewScene = JSON.stringify(data.scene) !== JSON.stringify(before?.scene)
    if (data.scene.nodes && isNewScene) this.diagram.build(data.scene)
    if (!goesOn) this.setPlaying(data.isPlaying)
    // The same message comes again when the theme changes.
    const reached = goesOn ? ((this.queue.at(-1) ?? this.frame).moment ?? -1) : -1
    this.queue.push(...frames.filter(frame => frame.moment > reached))
    if (!goesOn || isNewScene) this.show(goesOn ? this.frame : still)
    if (this.wanted !== undefined) this.seek(this.wanted)
    if (this.isPlaying) this.timer ??= requestAnimationFrame(now => this.tick(now))
  }

  tick(now) {
    this.timer = undefined
    if (!this.isPlaying || !this.data.isPlaying) return
    if (this.queue.length && !(now < this.due)) {
      const frame = this.queue.shift()
      // A late frame is shown late and never skipped, and what follows doesn't hurry to catch up.
      this.due = Math.max(this.due ?? 0, now - frame.ms / 2) + frame.ms
      this.show(frame)
    }
    const buffered = this.queue.reduce((sum, frame) => sum + frame.ms, 0)
    if (this.data.end !== null && !this.queue.length) return this.halt("pause", { number: this.data.end })
    if (this.data.end === null && buffered < LEAST_BUFFERED_MS && !this.isWaiting) this.send("more")
    this.timer = requestAnimationFrame(later => this.tick(later))
  }

  show(frame) {
    const { scene, curves, isPlaying } = this.data
    this.frame = frame
    this.paintPlot() // First, since it measures the page, which is slow once anything has changed.
    this.loss.paint(curves, frame, isPlaying)
    if (scene.nodes) this.diagram.paint(frame)
    const constants = (scene.constants ?? []).map((name, at) => [make("dt", {}, name), make("dd", {}, frame.weights[at])])
    this.root.querySelector(".constants").replaceChildren(...constants.flat())
    const facts = frame.mse === null ? [] : [`Step ${frame.number.toLocaleString("en-US")}`]
    if (isPlaying) facts.push(`MSE ${spellError(frame.mse, 3)}`)
    if (isPlaying && frame.wrong !== null) facts.push(`${frame.wrong} wrong`)
    else if (frame.phase && this.data.end === null) facts.push(frame.phase)
    this.root.querySelector(".readout").textContent = facts.join(" · ")
  }

  /** A moving frame, or the node that is pointed at, goes on a canvas under the chart's rows and axes. */
  paintPlot() {
    const [plot, canvas] = [document.querySelector(".st-key-plot"), this.canvas]
    const area = plot?.querySelector("svg.marks .mark-rect path")?.getBoundingClientRect()
    const [isMoving, isPeeking] = [this.frame?.path !== undefined && !this.isDisposed, this.peeked !== null]
    plot?.toggleAttribute("data-moving", isMoving)
    plot?.toggleAttribute("data-peeking", isPeeking)
    clearTimeout(this.handover)
    if (!area || !(isMoving || isPeeking)) return (this.handover = setTimeout(() => canvas.remove(), HANDOVER_MS))
    const box = plot.getBoundingClientRect()
    if (canvas.parentNode !== plot) plot.append(canvas)
    place(canvas, { left: area.x - box.x, top: area.y - box.y, width: area.width, height: area.height })
    const [width, height] = [area.width, area.height].map(length => Math.round(length * devicePixelRatio))
    const pen = clear(canvas, width, height)
    pen.globalAlpha = isPeeking ? 0.6 : 0.34
    if (isPeeking) paintMap(pen, this.frame, this.peeked)
    else if (this.frame.heat) pen.drawImage(this.frame.heat, 0, 0, width, height)
    if (!isMoving) return
    const line = new Path2D()
    line.addPath(new Path2D(this.frame.path), new DOMMatrix([width / 1000, 0, 0, -height / 1000, 0, height]))
    const strokeStyle = getComputedStyle(this.root).color
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2.2 * devicePixelRatio, lineJoin: "round", strokeStyle })
    pen.stroke(line)
  }
}

async function decode(frame) {
  const read = url => {
    const bytes = url && Uint8Array.from(atob(url.split(",")[1]), letter => letter.charCodeAt(0))
    return url && createImageBitmap(new Blob([bytes], { type: "image/png" }))
  }
  const [maps, heat] = await Promise.all([read(frame.maps), read(frame.heat)])
  return { ...frame, maps, heat }
}
