const FIRST_MEMBER = /^(\.\/)?(\d+\.(data|index)|anchor\.xml|remapping\.spec)\0/;

/** Whether these bytes start a tar archive of CUBE's files. */
export function isArchive(head: Uint8Array): boolean {
  return FIRST_MEMBER.test(String.fromCharCode(...head.subarray(0, 100)));
}
