// What outlasts a reload. A browser may refuse storage, and the page then works without it.
export function load(key: string): string {
  try {
    return localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

export function save(key: string, value: string) {
  try {
    localStorage.setItem(key, value);
  } catch (error) {
    console.warn("This browser keeps nothing across a reload.", error);
  }
}
