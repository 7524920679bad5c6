// What is shown is named in the address, as #/PAGE or #/PAGE/NAME, so that reloading and going back work.

export function route() {
  const [, page = "", name] = location.hash.split("/");
  try {
    return { page, name: name && decodeURIComponent(name) };
  } catch {
    return { page, name };
  }
}

export function go(page = "", name) {
  location.hash = name === undefined ? `/${page}` : `/${page}/${encodeURIComponent(name)}`;
}
