/** The C source. Every build copies it beside its chunks, so this module must not go into a subfolder's entry. */
export const SOURCES: URL = new URL("./native/", import.meta.url);
