(name, token, attributes) => {
  try {
    // Where the server has set the cookie, a script can't replace it, and this does nothing.
    document.cookie = `${name}=${token}; ${attributes}${location.protocol === "https:" ? "; Secure" : ""}`
    localStorage[name] = token
  } catch {}
}
