"""Timing in the browser itself, from the person's last input to the frame that shows the whole answer."""

_WATCH = """() => {
    const watch = window.watch = {began: null, changed: null, shift: 0}
    // The live diagram is in a shadow root, which an observer of the body can't see into.
    const stage = document.querySelector('.st-key-stage [data-testid=stBidiComponentIsolated]')?.shadowRoot
    const note = () => requestAnimationFrame(() => { window.watch.changed = performance.now() })
    window.stageWatcher ??= new MutationObserver(() => window.watch.began !== null && note())
    if (stage) stageWatcher.observe(stage.querySelector('.loss'), {childList: true})
    if (window.isWatching) return
    window.isWatching = true
    for (const type of ['pointerup', 'keydown', 'change'])
        addEventListener(type, event => { window.watch.began = event.timeStamp }, true)
    new MutationObserver(records => {
        const watch = window.watch
        if (watch.began === null) return
        const isDrawn = record => record.type !== 'attributes' || record.target.closest('svg.marks')
        const isOurs = record => record.target.parentElement?.closest('[data-testid=stMain]')
        if (records.some(record => isDrawn(record) && isOurs(record))) note()
    }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true})
    new PerformanceObserver(list => list.getEntries().forEach(entry => {
        const isChart = source => source.node?.matches?.('.stVegaLiteChart, .stElementContainer.st-key-plot')
        if (entry.sources.some(isChart)) window.watch.shift += entry.value
    })).observe({type: 'layout-shift'})
}"""


def time_action(tab, act):
    """Milliseconds until the page last changed, and how far the chart jumped. Tooltips don't count."""
    tab.page.evaluate(_WATCH)
    act()
    tab.page.wait_for_function("watch.changed")
    tab.settle()
    watch = tab.page.evaluate("watch")
    return watch["changed"] - watch["began"], watch["shift"]


def tabulate(header, rows):
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
