// A CSV column takes a type only if every cell fits it. The rules are those of docs/cli.md.
import {
  asBoolean,
  dayFirst,
  hasFraction,
  monthFirst,
  type Reading,
  withComma,
  withPoint,
} from "./cell";
import { NeedsCommand, shellWord } from "./entry";

const SAMPLED_CELLS = 100;
const LONGEST_TYPED_CELL = 48;
/** Only in a typed column: among text, NA may be Namibia. */
const MISSING = /^(|-|NA|#?N\/A|NaN|null|\\N|#(DIV\/0|VALUE|REF|NUM)!)$/i;

export class Column {
  private readings = [withPoint, withComma, dayFirst, monthFirst, asBoolean];
  private withFraction = new Set<Reading>();
  private hasComma = false;
  private sampled = 0;
  private numeric = 0;
  /** The first cell with two meanings, and the first with none. */
  private doubt?: string;
  private misfit?: string;
  private readonly key: string;

  constructor(readonly name: string) {
    this.key = `${JSON.stringify(name)}:`;
  }

  survey(written: string, line: number) {
    const cell = written.trim();
    const sampling = this.sampled < SAMPLED_CELLS;
    if ((!this.readings.length && !sampling) || MISSING.test(cell)) return;
    if (sampling) this.sampled++;
    if (sampling && /\d/.test(cell) && !/[a-z]/i.test(cell)) this.numeric++;
    const place = () => `[${cell.slice(0, LONGEST_TYPED_CELL)}] on line ${line}`;
    let earlier: string | undefined;
    this.readings = this.readings.filter((reading) => {
      const value = cell.length <= LONGEST_TYPED_CELL && reading(cell);
      if (!value) return false;
      if ((reading === withPoint || reading === withComma) && hasFraction(value)) {
        this.withFraction.add(reading);
      }
      // 1E+03 has a fraction, but no mark.
      const hasComma = reading === withComma && value.includes(".");
      this.hasComma ||= hasComma;
      if (hasComma || (earlier ?? value) !== value) this.doubt ??= place();
      earlier = value;
      return true;
    });
    if (!this.readings.length) this.misfit ??= place();
  }

  /** Ends the survey. Returns a note if a column that looks numeric stays text. */
  settle(delimiter: string): string | undefined {
    const refuse = (meanings: string, ...flags: string[]) => {
      throw new NeedsCommand(
        `${this.doubt} in column [${this.name}] is ambiguous: ${meanings}.`,
        flags,
      );
    };
    const [first, second] = this.readings;
    const { hasComma } = this;
    if (this.sampled === 0) {
      this.readings = [];
    } else if (second === monthFirst && this.doubt) {
      refuse("the day or the month may come first", "--date-order dmy", "--date-order mdy");
    } else if (second === withComma && (hasComma || (this.doubt && delimiter === ";"))) {
      refuse("the mark may set off decimals or thousands", "--decimal point", "--decimal comma");
    } else if (first === withComma) {
      if (hasComma && delimiter === ",")
        refuse("it may be a number or a list", "--decimal comma", `--text ${shellWord(this.name)}`);
      if (!hasComma) this.readings = []; // Such as 192.168.100.200.
    }
    if (!this.misfit || 2 * this.numeric <= this.sampled) return undefined;
    return `Column [${this.name}] stays text, because of ${this.misfit}.`;
  }

  /** The cell as a member of a JSON object, unless it is missing. */
  member(written: string): string | undefined {
    const cell = written.trim();
    const [reading] = this.readings;
    if (reading ? MISSING.test(cell) : !cell) return undefined;
    const value = reading?.(cell);
    if (!reading || !value) return this.key + JSON.stringify(written);
    // The first value decides the field's type, so a whole one must not look like a long.
    return this.key + value + (this.withFraction.has(reading) && !hasFraction(value) ? ".0" : "");
  }
}
