// Sums the selected part of a band's wait states.
import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { Key, Keyed } from "../../../engine/assembly/keyed";
import { arrayOf, integerOf, keepList, keepValues } from "../../../engine/assembly/tables/arrays";
import { Reader } from "../../../engine/assembly/tables/reader";
import { Values } from "../../../engine/assembly/values";
import { clip } from "../host";

@unmanaged
class Waits extends Reader {
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly pattern: Values<u8> = this.column<u8>("pattern");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
}

@unmanaged
class Starts extends Reader {
  readonly start: Values<f64> = this.column<f64>("start");
}

/** By call path and pattern. The last two are of the longest single wait. */
@unmanaged
class Symptom extends Key {
  ticks: f64;
  count: f64;
  longestTicks: f64;
  longest: f64;
}

function addBlock(waits: Waits, block: i32, byPattern: Values<f64>, symptoms: Keyed<Symptom>): void {
  for (let at = 0; at < waits.rows; at++) {
    const ticks = waits.ticks[at];
    if (ticks === 0) continue;
    byPattern[waits.pattern[at]] += ticks;
    const symptom = symptoms.at(waits.callPath[at], waits.pattern[at]);
    symptom.ticks += ticks;
    symptom.count++;
    if (ticks <= symptom.longestTicks) continue;
    symptom.longestTicks = ticks;
    symptom.longest = block + at;
  }
}

function narrowBlock(waits: Waits, starts: Starts, location: i32): void {
  for (let at = 0; at < waits.rows; at++)
    waits.ticks[at] = clip(location, waits.callPath[at], starts.start[at], starts.start[at] + waits.ticks[at]);
}

export function sumWaits(firstLocation: i32, endLocation: i32, isNarrowed: bool): void {
  const waits = new Waits("waits");
  const starts = new Starts("waits");
  const rankOf = arrayOf<i32>("rankOf");
  const patterns = integerOf("patterns");
  const length = (rankOf[endLocation - 1] + 1 - rankOf[firstLocation]) * patterns;
  const byRank = Values.zeros<f64>(length);
  const symptoms = new Keyed<Symptom>();
  for (let location = firstLocation; location < endLocation; location++) {
    for (let block = waits.first(location); block < waits.end(location); block += BLOCK_ROWS) {
      waits.seek(block);
      if (isNarrowed) {
        starts.seek(block);
        narrowBlock(waits, starts, location);
      }
      addBlock(waits, block, byRank.from((rankOf[location] - rankOf[firstLocation]) * patterns), symptoms);
    }
  }
  keepValues("byRank", byRank, length);
  keepList("symptoms", symptoms.records);
}
