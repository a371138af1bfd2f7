// The network: a heat map for each node, links as thick as their weights, and the controls that edit them.

const LONGEST_NAME = 12 // letters on one line, for an input or an output
const LINK_MS = 90

class Diagram {
  /** `edit` sends a change to the server. `peek` is told which node's map to show large, or null. */
  constructor(root, edit, peek) {
    Object.assign(this, { edit, peek })
    for (const name of ["heads", "graph", "links", "nodes", "tip", "card", "foot"])
      this[name] = root.querySelector(`.${name}`)
    root.onkeydown = event => event.key === "Escape" && this.close()
  }

  build(scene) {
    if (scene.shape !== this.scene?.shape) this.close()
    this.scene = scene
    this.pointAt(null)
    this.tiles = scene.nodes.map((node, at) => this.makeTile(node, at))
    this.nodes.replaceChildren(...this.tiles)
    this.lines = scene.links.map((link, at) => this.makeLine(link, at))
    this.links.replaceChildren(...this.lines)
    const hidden = scene.widths.slice(1, -1)
    const widen = layer => by => this.edit("widen", { layer, by })
    this.heads.replaceChildren(
      ...hidden.map((width, at) => makeStepper(`${width}`, `node in layer ${at + 1}`, widen(at + 1), true)),
    )
    const depth = `${hidden.length} layer${hidden.length === 1 ? "" : "s"}`
    this.foot.replaceChildren(
      ...scene.features.map(feature => this.makeChip(feature)),
      make("span", { className: "note", title: scene.notes }, scene.notes),
      makeStepper(depth, "hidden layer", by => this.edit("deepen", { by }), hidden.length > 0),
    )
    this.arrange()
  }

  makeChip({ label, formula, isOn }) {
    const chip = make("button", { className: "chip", title: `Use ${formula} as an input`, ariaPressed: isOn }, label)
    chip.onclick = () => this.edit("feature", { label })
    return chip
  }

  makeTile(node, at) {
    const depth = node.place[0]
    const role = depth === 0 ? "input" : depth === this.scene.widths.length - 1 ? "output" : "hidden"
    const tile = make("button", { className: `node ${role}`, ariaLabel: `${node.name}: ${node.does}` })
    tile.append(make("canvas"), make("span", {}, node.label), make("output"))
    tile.onpointerenter = tile.onfocus = () => this.pointAt(at)
    tile.onpointerleave = tile.onblur = () => this.pointAt(null)
    if (!node.isInput) tile.onclick = event => this.openNode(node, role, event)
    return tile
  }

  makeLine(link, at) {
    const line = draw("g", { class: link.isLocked ? "link locked" : "link", "aria-label": link.name })
    line.append(draw("path", { class: "ink" }), draw("circle", { r: 3.5 }), draw("path", { class: "reach" }))
    const tell = () => `${link.name}: ${this.frame.weights[at]}${link.isLocked ? ", locked" : ""}`
    line.onpointermove = event => this.float(this.tip, event.clientX, event.clientY, tell())
    line.onpointerleave = () => (this.tip.hidden = true)
    line.onclick = event => this.openLink(link, this.frame.weights[at], event)
    return line
  }

  /** Size everything to the room that there is. */
  arrange() {
    const { clientWidth: width, clientHeight: height } = this.graph
    const { nodes, links, widths } = this.scene
    const counts = widths.map((_, depth) => nodes.filter(node => node.place[0] === depth).length)
    const font = parseFloat(getComputedStyle(this.graph).fontSize)
    const [before, after] = [0, widths.length - 1].map(depth => {
      const letters = nodes.filter(node => node.place[0] === depth).map(node => node.label.length)
      return 8 + 0.5 * font * Math.min(LONGEST_NAME, Math.max(...letters))
    })
    this.graph.style.cssText = `--before: ${before}px; --after: ${after}px`
    const room = width - before - after
    const largest = Math.min(room / (1.7 * widths.length), height / 6.5)
    const sides = counts.map(count => clamp(0.84 * (height / count), 4, largest))
    const [first, last] = [before + sides[0] / 2, width - after - sides.at(-1) / 2]
    const locate = ([depth, up]) => [first + ((last - first) * depth) / (widths.length - 1), (1 - up) * height]
    nodes.forEach((node, at) => {
      const [depth] = node.place
      const [[x, y], side, pitch] = [locate(node.place), sides[depth], height / counts[depth]]
      place(this.tiles[at], { left: x - side / 2, top: y - side / 2, width: side, height: side })
      this.tiles[at].classList.toggle("tight", pitch < side + 1.25 * font)
      this.tiles[at].classList.toggle("tiny", pitch < font)
      this.tiles[at].classList.toggle("crowded", pitch < 2.5 * font)
    })
    links.forEach(({ ends: [from, to], arch }, at) => {
      const [[left, y0], [right, y1]] = [locate(from), locate(to)]
      const [x0, x1] = [left + sides[from[0]] / 2, right - sides[to[0]] / 2]
      const [middle, lift] = [(x0 + x1) / 2, arch * height]
      const [c0, c1] = [y0, y1].map(y => clamp(y - (4 / 3) * lift, 0, height))
      const [ink, lock, reach] = this.lines[at].children
      for (const path of [ink, reach])
        path.setAttribute("d", `M${x0},${y0}C${middle},${c0} ${middle},${c1} ${x1},${y1}`)
      lock.setAttribute("transform", `translate(${middle},${(y0 + y1 + 3 * (c0 + c1)) / 8})`)
    })
    for (const [at, head] of [...this.heads.children].entries()) place(head, { left: locate([at + 1, 0])[0] })
    this.heads.classList.toggle("tight", room / widths.length < 50)
    this.clearest = clamp(130 / links.length, 0.35, 1)
    this.widest = (links.length < 40 ? 3.4 : 1.7) * clamp(height / 420, 1, 1.6)
  }

  paint(frame) {
    this.frame = frame
    this.tiles.forEach(({ firstChild: canvas, lastChild: value }, at) => {
      paintMap(clear(canvas, frame.maps.width, frame.maps.width), frame, at)
      const text = frame.values?.[at] ?? this.scene.nodes[at].held
      if (text !== value.textContent) value.textContent = text
    })
    // Links change slowly, and cost the most to repaint.
    if (frame.ms && performance.now() < this.linksDue) return
    this.linksDue = performance.now() + LINK_MS
    frame.strengths.forEach((strength, at) => {
      const [ink, share] = [this.lines[at].firstChild, Math.sqrt(Math.abs(strength))]
      const look = {
        class: strength > 0 ? "ink positive" : strength < 0 ? "ink negative" : "ink",
        "stroke-width": (0.6 + share * this.widest).toFixed(1),
        "stroke-opacity": ((0.22 + 0.5 * share) * this.clearest).toFixed(2),
      }
      for (const [name, value] of Object.entries(look))
        if (ink.getAttribute(name) !== value) ink.setAttribute(name, value)
    })
  }

  pointAt(at) {
    this.peek(at)
    this.tip.hidden = true
    if (at === null) return
    const [{ name, does, held }, box] = [this.scene.nodes[at], this.tiles[at].getBoundingClientRect()]
    const facts = held ? `The plot holds it at ${held}.` : (this.frame.facts?.[at] ?? "")
    this.float(this.tip, box.x + box.width / 2, box.bottom, `${name}: ${does}. ${facts}`)
  }

  /** Show a tip or a card near a point of the screen, and within the diagram. */
  float(element, x, y, ...children) {
    if (element === this.tip && !this.card.hidden) return
    const box = this.graph.getBoundingClientRect()
    element.replaceChildren(...children)
    element.hidden = false
    const { offsetWidth: width, offsetHeight: height } = element
    const below = y - box.y + 12
    place(element, {
      left: clamp(x - box.x - width / 2, 0, box.width - width),
      top: below + height > box.height + 40 ? below - height - 60 : below,
    })
  }

  open(title, event, ...controls) {
    const box = event.currentTarget.getBoundingClientRect()
    const [x, y] = event.detail ? [event.clientX, event.clientY] : [box.x, box.bottom]
    this.tip.hidden = true
    this.card.ariaLabel = title
    this.float(this.card, x, y, make("strong", {}, title), ...controls)
  }

  close() {
    this.card.hidden = true
  }

  openNode({ index, name, activation }, role, event) {
    const choices = Object.entries(this.scene.activations[role]).map(([choice, label]) => {
      const onclick = () => this.edit("activate", { node: index, activation: choice })
      return make("button", { className: "chip", ariaPressed: choice === activation, onclick }, label)
    })
    const remove = make("button", { onclick: () => this.edit("remove", { node: index }) }, "Remove the node")
    this.open(name, event, make("div", {}, ...choices), role === "hidden" ? remove : "")
    choices[0].focus()
  }

  openLink({ parameter, name, isLocked }, weight, event) {
    const box = make("input", { value: weight, ariaLabel: "Weight", size: 10 })
    const lock = make("input", { type: "checkbox", checked: isLocked })
    box.onchange = () => this.edit("set", { parameter, text: box.value })
    lock.onchange = () => this.edit("lock", { parameter, text: box.value, is_locked: lock.checked })
    const cut = make("button", { onclick: () => this.edit("cut", { parameter }) }, "Cut the link")
    const label = make("label", { title: "A locked weight stays as it is in training" }, lock, "Lock")
    this.open(name, event, make("div", {}, box, label), cut)
    if (event.pointerType !== "touch") box.select()
  }
}

/** A frame's maps lie one below the other in a single picture. */
function paintMap(pen, { maps }, at) {
  pen.drawImage(maps, 0, at * maps.width, maps.width, maps.width, 0, 0, pen.canvas.width, pen.canvas.height)
}

function makeStepper(text, thing, change, canRemove) {
  const button = (sign, title, by) =>
    make("button", { title, ariaLabel: title, onclick: () => change(by), disabled: by < 0 && !canRemove }, sign)
  const [less, more] = [button("−", `Remove a ${thing}`, -1), button("+", `Add a ${thing}`, 1)]
  return make("span", { className: "stepper" }, less, make("span", {}, text), more)
}
