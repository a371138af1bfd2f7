// The browser's half of the grid: it draws the lines in view, and turns keys and clicks into actions.
const LINE_HEIGHT = 28
const [NARROWEST, WIDEST, PADDING, END_WIDTH] = [64, 240, 22, 34]
const AXES = ["line", "column"]
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }

// Actions that the server hasn't confirmed, by grid. They outlive a visit to another page.
const outboxes = (window.boxscanOutboxes ??= {})

class Grid {
  cursor = { line: 0, column: 0 }
  anchor = this.cursor // The opposite corner of the selection.
  editing = null // "typing", in which arrow keys leave the cell, or "correcting", in which they don't.
  tabStart = null // The column in which a run of tabs began, for Enter to go back to.
  widths = new Map()

  constructor(parent, data) {
    this.outbox = outboxes[data.name] ??= { sender: String(Math.random()), sent: 0, actions: [] }
    this.jumps = data.jumps
    this.frame = make("div", "frame", parent, { role: "grid", "aria-label": data.name })
    this.head = make("div", "line head", this.frame, { role: "row" })
    this.body = make("div", "body", this.frame)
    this.lines = make("div", "", this.body)
    this.input = make("input", "", this.body, { autocomplete: "off", spellcheck: "false" })
    this.ruler = document.createElement("canvas").getContext("2d")
    this.frame.onscroll = () => this.draw()
    this.frame.onmousedown = event => this.press(event)
    this.frame.onmouseover = event => event.buttons === 1 && this.isDragging && this.drag(event)
    this.frame.onclick = event => this.click(event)
    this.input.onkeydown = event => this.key(event)
    this.input.oninput = () => this.editing || this.edit("typing")
    this.input.onfocus = () => this.draw()
    this.input.onblur = () => document.hasFocus() && (this.commit(), this.draw())
    this.input.onpaste = event => this.paste(event)
    this.input.oncopy = event => this.editing || this.copy(event)
    this.input.oncut = event => this.editing || (this.copy(event) && this.write([[""]]))
    new ResizeObserver(() => this.draw()).observe(this.frame)
  }

  update(data, send) {
    const [isFirst, outbox] = [!this.data, this.outbox]
    Object.assign(this, { data, send })
    outbox.actions = outbox.actions.filter(action => action.number > (data.applied[outbox.sender] ?? 0))
    this.editable = range(0, data.columns.length).filter(at => data.columns[at].isEditable)
    this.drawHead()
    if (isFirst && outbox.actions.length) this.flush()
    if (data.jumps > this.jumps) {
      this.moveTo(data.count - 1, this.editable[0])
      this.input.focus({ preventScroll: true })
    }
    this.jumps = data.jumps
    this.draw()
  }

  // What the grid holds is the server's data, with the unconfirmed actions laid over it.

  get pending() {
    const { identity, epoch } = this.data
    return this.outbox.actions.filter(action => action.grid === identity && action.epoch === epoch)
  }

  get count() {
    return this.pending.reduce((count, { kind, line, height, texts }) => {
      if (kind === "remove") return count - height
      const grows = this.data.canGrow && texts?.some(cells => cells.some(text => text.trim()))
      return grows ? Math.max(count, line + height) : count
    }, this.data.count)
  }

  get lastLine() {
    return this.data.canGrow ? this.count : this.count - 1
  }

  // A cell's text, its row, and why it was refused. Outside the window, the text is undefined.
  look(line, column, pending = this.pending) {
    let text
    for (const { kind, texts, ...area } of pending.toReversed()) {
      const [down, across] = [line - area.line, column - area.column]
      if (kind === "remove" && down >= 0) line += area.height
      if (kind === "write" && down >= 0 && down < area.height && across >= 0 && across < area.width) {
        if (this.editable.includes(column)) text ??= texts[down % texts.length][across % texts[0].length]
      }
    }
    const { columns, rows, first, count, refused } = this.data
    const [typed, reason] = (text === undefined && refused[`${line} ${column}`]) || []
    text ??= typed ?? (line >= count ? "" : columns[column].cells[line - first])
    return { text, reason, row: line >= count ? line : rows[line - first] }
  }

  get selection() {
    const [line, column] = AXES.map(axis => Math.min(this.cursor[axis], this.anchor[axis]))
    const [height, width] = AXES.map(axis => Math.abs(this.cursor[axis] - this.anchor[axis]) + 1)
    return { line, column, height, width }
  }

  act(action) {
    const { identity: grid, epoch } = this.data
    this.outbox.actions.push({ ...action, number: ++this.outbox.sent, grid, epoch })
    this.flush()
    this.draw()
  }

  flush() {
    const { sender, actions } = this.outbox
    this.send("log", { sender, actions: [...actions], first: this.asked ?? 0 })
  }

  // Drawing

  drawHead() {
    const { columns, sorting, count, removeLabel, height } = this.data
    this.ruler.font = getComputedStyle(this.frame).font
    const measure = text => this.ruler.measureText(text).width + PADDING
    const widths = columns.map(({ title, role, cells }) => {
      const longest = cells.reduce((most, text) => (text.length > most.length ? text : most), "")
      const wanted = Math.max(...[`${title} ↑`, role, longest].map(measure), this.widths.get(title) ?? 0)
      // A column never narrows, so that cells stay where the pointer left them.
      return this.widths.set(title, clamp(Math.ceil(wanted), NARROWEST, WIDEST)).get(title)
    })
    const tracks = widths.map(width => `minmax(${width}px, ${width}fr)`)
    this.frame.style.cssText = `max-height: ${height}; --height: ${LINE_HEIGHT}px;
      --widths: ${Math.ceil(measure(`${count}0`))}px ${tracks.join(" ")} ${removeLabel ? END_WIDTH : 0}px`
    if (this.head.children.length !== columns.length + 2) {
      this.head.replaceChildren(), this.lines.replaceChildren()
      make("div", "number", this.head).textContent = "#"
      columns.forEach((_, at) => make("div", "", this.head, { role: "columnheader", "data-column": at }))
      make("div", "end", this.head)
    }
    columns.forEach(({ title, role, isNumeric }, at) => {
      const cell = this.head.children[at + 1]
      const text = sorting?.[0] === at ? `${title} ${sorting[1] ? "↓" : "↑"}` : title
      Object.assign(cell, { className: isNumeric ? "numeric" : "", title: `${title}: click to sort` })
      if (cell.textContent === text + role) return
      cell.textContent = text
      make("small", "", cell).textContent = role
    })
  }

  makeLine() {
    const line = make("div", "line", this.lines, { role: "row" })
    make("div", "number", line, { role: "rowheader" })
    this.data.columns.forEach((_, at) => make("div", "", line, { role: "gridcell", "data-column": at }))
    make("button", "", make("div", "end", line), { tabindex: -1 }).textContent = "delete"
    return line
  }

  draw() {
    const { columns, first, rows, removeLabel } = this.data
    const { count, lastLine, pending, frame } = this
    for (const corner of [this.cursor, this.anchor]) {
      corner.line = clamp(corner.line, 0, lastLine)
      corner.column = clamp(corner.column, 0, columns.length - 1)
    }
    this.body.style.height = `${(lastLine + 1) * LINE_HEIGHT}px`
    const top = Math.floor(frame.scrollTop / LINE_HEIGHT)
    const shown = clamp(Math.ceil(frame.clientHeight / LINE_HEIGHT) + 1, 0, lastLine + 1 - top)
    const area = this.selection
    while (this.lines.children.length < shown) this.makeLine()
    Array.from(this.lines.children).forEach((element, offset) => {
      const line = (element.dataset.line = top + offset)
      if ((element.hidden = offset >= shown)) return
      const [number, ...cells] = element.children
      const { row } = this.look(line, 0, pending)
      element.style.top = `${line * LINE_HEIGHT}px`
      number.textContent = line === count ? "+" : row === undefined ? "" : row + 1
      const button = cells.pop().firstChild
      button.hidden = !removeLabel || line === count
      button.title = button.ariaLabel = removeLabel
      cells.forEach((cell, at) => {
        const { text = "…", reason = "" } = this.look(line, at, pending)
        const [down, across] = [line - area.line, at - area.column]
        const isInside = down >= 0 && down < area.height && across >= 0 && across < area.width
        const marks = {
          numeric: columns[at].isNumeric,
          switch: columns[at].isSwitch,
          shown: !columns[at].isEditable,
          chosen: isInside && area.height * area.width > 1,
          cursor: line === this.cursor.line && at === this.cursor.column,
          refused: reason,
        }
        cell.className = Object.keys(marks).filter(mark => marks[mark]).join(" ")
        if (cell.textContent !== text) cell.textContent = text
        cell.title = reason || (text.length > 20 ? text : "")
      })
    })
    this.placeInput()
    const isLoaded = top >= first && Math.min(top + shown, this.data.count) <= first + rows.length
    if (!isLoaded && this.asked !== top) (this.asked = top), this.flush()
  }

  placeInput() {
    const { input, cursor } = this
    const heading = this.head.children[cursor.column + 1]
    input.style.cssText = `top: ${cursor.line * LINE_HEIGHT}px; left: ${heading.offsetLeft}px;
      width: ${heading.offsetWidth}px`
    input.className = this.editing ? "editing" : ""
    input.ariaLabel = `${this.data.columns[cursor.column].title}, line ${cursor.line + 1}`
    input.readOnly = !this.editable.includes(cursor.column)
    if (this.editing) return
    // With all of it selected, the first key replaces the cell, and Copy has something to act on.
    input.value = this.look(cursor.line, cursor.column).text ?? ""
    if (input.getRootNode().activeElement === input) input.select()
  }

  // Moving and editing

  moveTo(line, column, { extend = false, isTab = false } = {}) {
    this.commit()
    this.tabStart = isTab ? (this.tabStart ?? this.cursor.column) : null
    this.cursor = { line, column } // Drawing brings it within the grid.
    if (!extend) this.anchor = { ...this.cursor }
    this.draw()
    const { frame, head } = this
    const [heading, top] = [head.children[this.cursor.column + 1], this.cursor.line * LINE_HEIGHT]
    const right = heading.offsetLeft + heading.offsetWidth + END_WIDTH
    frame.scrollTop = clamp(frame.scrollTop, top + LINE_HEIGHT + head.offsetHeight - frame.clientHeight, top)
    const left = heading.offsetLeft - head.firstChild.offsetWidth
    frame.scrollLeft = clamp(frame.scrollLeft, right - frame.clientWidth, left)
    this.draw()
  }

  edit(mode) {
    if (this.input.readOnly) return
    if (mode === "correcting") this.input.setSelectionRange(this.input.value.length, this.input.value.length)
    this.editing = mode
    this.anchor = { ...this.cursor }
    this.draw()
  }

  commit() {
    if (!this.editing) return
    const { text, reason } = this.look(this.cursor.line, this.cursor.column)
    this.editing = null
    if (this.input.value !== text || reason) this.write([[this.input.value]])
  }

  // One cell fills the selection. A block starts at its corner.
  write(texts) {
    const size = texts.length * texts[0].length > 1 ? { height: texts.length, width: texts[0].length } : {}
    this.act({ kind: "write", texts, ...this.selection, ...size })
  }

  toggle() {
    this.write([[this.look(this.cursor.line, this.cursor.column).text ? "" : this.data.tick]])
  }

  paste(event) {
    const text = event.clipboardData.getData("text/plain")
    if (this.editing && !/[\t\n]/.test(text)) return
    event.preventDefault()
    if (!text) return
    const [texts, titles] = [readBlock(text), this.data.columns.slice(this.selection.column).map(c => c.title)]
    const hasTitles = texts.length > 1 && texts[0].every((title, at) => title.trim() === titles[at])
    this.editing = null
    this.write(hasTitles ? texts.slice(1) : texts)
  }

  copy(event) {
    const { line, column, height, width } = this.selection
    const lines = range(line, clamp(this.count - line, 1, height))
    const texts = lines.map(at => range(column, width).map(across => this.look(at, across).text))
    event.preventDefault()
    if (texts.some(cells => cells.includes(undefined))) return alert("That is too much to copy. Download it.")
    event.clipboardData.setData("text/plain", texts.map(cells => cells.map(writeCell).join("\t")).join("\n"))
    return true
  }

  key(event) {
    event.stopPropagation() // Streamlit has shortcuts of its own, and can't see that this is a text box.
    if (event.isComposing) return
    const { key, shiftKey } = event
    const { line, column } = this.cursor
    const isCommand = event.ctrlKey || event.metaKey
    const [first, last] = [this.editable[0], this.editable.at(-1)]
    if (key === "Tab") {
      const [step, edge, wrap] = shiftKey ? [-1, first, last] : [1, last, first]
      const isAtEdge = (column - edge) * step >= 0
      this.commit()
      if (!isAtEdge) this.moveTo(line, column + step, { isTab: !shiftKey })
      else if (line + step >= 0 && line + step <= this.lastLine) this.moveTo(line + step, wrap)
      else return this.draw()
    } else if (key === "Enter" && (this.editing || this.tabStart !== null || shiftKey)) {
      this.moveTo(line + (shiftKey ? -1 : 1), this.tabStart ?? column)
    } else if (key === "Escape" || (this.editing === "typing" && isCommand && key === "z")) {
      if (!this.editing) this.input.blur()
      this.editing = null
      this.draw()
    } else if (key in ARROWS && (this.editing !== "correcting" || ARROWS[key][0])) {
      const [down, across] = ARROWS[key].map(step => (isCommand ? step * 1e9 : step))
      const lowest = isCommand ? this.count - 1 : Infinity
      this.moveTo(Math.min(line + down, lowest), column + across, { extend: shiftKey })
    } else if (this.editing) return
    else if (this.data.columns[column].isSwitch && (key === " " || key === "Enter")) this.toggle()
    else if (key === "Enter" || key === "F2") this.edit("correcting")
    else if (key === "Delete" || key === "Backspace") this.write([[""]])
    else if (key === "PageDown" || key === "PageUp") {
      const lines = Math.floor(this.frame.clientHeight / LINE_HEIGHT) - 2
      this.moveTo(line + (key === "PageUp" ? -lines : lines), column, { extend: shiftKey })
    } else if (key === "Home") this.moveTo(isCommand ? 0 : line, 0, { extend: shiftKey })
    else if (key === "End") this.moveTo(isCommand ? this.count - 1 : line, last, { extend: shiftKey })
    else if (isCommand && key === "a") {
      this.cursor = { line: 0, column: first }
      this.anchor = { line: this.count - 1, column: last }
      this.draw()
    } else if (isCommand && /^[zy]$/i.test(key)) this.act({ kind: key === "z" && !shiftKey ? "undo" : "redo" })
    else return
    event.preventDefault()
  }

  locate({ target }) {
    const [line, column] = AXES.map(axis => target.closest(`[data-${axis}]`)?.dataset[axis])
    return { line: line && Number(line), column: column && Number(column) }
  }

  press(event) {
    const { line, column } = this.locate(event)
    this.isDragging = false
    if (event.target === this.input || event.target === this.frame) return
    event.preventDefault()
    this.input.focus({ preventScroll: true })
    if (line === undefined || event.target.closest(".end") || event.button) return
    this.moveTo(line, column ?? this.editable[0], { extend: event.shiftKey })
    if (column === undefined) this.anchor.column = this.editable.at(-1)
    else if (event.detail === 2 && !this.data.columns[column].isSwitch) this.edit("correcting")
    this.isDragging = !this.editing
    this.draw()
  }

  drag(event) {
    const { line, column = this.cursor.column } = this.locate(event)
    if (line !== undefined) this.moveTo(line, column, { extend: true })
  }

  click(event) {
    const { line, column } = this.locate(event)
    this.isDragging = false
    // The second click of a double click would land on the row that has just moved up.
    if (event.detail > 1 && line !== undefined) return
    if (event.target.closest(".end button")) {
      this.commit()
      const { line: top, height } = this.selection
      const isChosen = line >= top && line < top + height
      this.anchor = { ...this.cursor }
      const lines = isChosen ? { line: top, height: Math.min(height, this.count - top) } : { line, height: 1 }
      this.act({ kind: "remove", ...lines })
    } else if (column !== undefined && line === undefined) {
      this.moveTo(0, column)
      this.act({ kind: "sort", column })
    } else if (column !== undefined && this.data.columns[column].isSwitch) this.toggle()
  }
}

export default ({ data, parentElement, setStateValue }) => {
  parentElement.grid ??= new Grid(parentElement, data)
  parentElement.grid.update(data, setStateValue)
}
