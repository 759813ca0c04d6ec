import { Message } from "./message";

const SHIFT: i32 = 5;
const MASK: i32 = (1 << SHIFT) - 1;

/** The messages of some consecutive numbers. It is used again once none is open. */
class Page {
  readonly messages: StaticArray<Message | null> = new StaticArray<Message | null>(MASK + 1);
  open: i32 = 0;
  nextSpare: Page | null = null;
}

/** The program's own messages, from their first mention until both ends are done with them. */
export class OpenMessages {
  private readonly pages: StaticArray<Page | null>;
  private spare: Page | null = null;

  constructor(count: i32) {
    this.pages = new StaticArray<Page | null>((count >> SHIFT) + 1);
  }

  @inline get(id: i32): Message {
    const page = this.pages[id >> SHIFT];
    const known = page ? page.messages[id & MASK] : null;
    return known ? known : this.add(id);
  }

  /** One end is done with it. */
  close(id: i32): void {
    const page = changetype<Page>(this.pages[id >> SHIFT]);
    if (!changetype<Message>(page.messages[id & MASK]).close()) return;
    page.messages[id & MASK] = null;
    if (--page.open > 0) return;
    this.pages[id >> SHIFT] = null;
    page.nextSpare = this.spare;
    this.spare = page;
  }

  private add(id: i32): Message {
    const known = this.pages[id >> SHIFT];
    const spare = this.spare;
    const page = known ? known : spare ? spare : new Page();
    if (page === spare) this.spare = page.nextSpare;
    const message = Message.open(id, 2);
    this.pages[id >> SHIFT] = page;
    page.messages[id & MASK] = message;
    page.open++;
    return message;
  }
}
