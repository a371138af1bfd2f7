(name, token, attributes) => {
  try {
    // Where the server has set the cookie, a script can't replace it, and this does nothing.
    document.cookie = `${name}=${token}; ${attributes}${location.protocol === "https:" ? "; Secure" : ""}`
    localStorage[name] = token
  } catch {}
  // Browsers offer this only on HTTPS and on their own computer, and Streamlit's Copy buttons count on it.
  navigator.clipboard ??= {
    async writeText(text) {
      const fill = event => {
        event.clipboardData.setData("text/plain", text)
        event.preventDefault()
        event.stopImmediatePropagation()
      }
      addEventListener("copy", fill, true)
      const isCopied = document.execCommand("copy")
      removeEventListener("copy", fill, true)
      if (!isCopied) throw new Error("The browser refused to copy.")
    },
  }
}
