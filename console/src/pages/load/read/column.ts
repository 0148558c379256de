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
/** A total is of the exact values, and the cells may show rounded ones. */
const TOTAL_TOLERANCE = 1e-3;
/** The years 1954 to 2064, as a spreadsheet counts days. */
const [EARLY_DAY, LATE_DAY] = [20_000, 60_000];

const isNamedAsDate = (name: string) =>
  /[a-z]Date(?![a-z])/.test(name) ||
  [...name.matchAll(/(?<![a-z])(?:date|datum|fecha)(?=(.?))/gi)].some(
    ([, next = ""]) => !/[a-z]/.test(next),
  );

export class Column {
  private readings = [withPoint, withComma, dayFirst, monthFirst, asBoolean];
  private withFraction = new Set<Reading>();
  private hasComma = false;
  private sampled = 0;
  private numeric = 0;
  /** The first cell with two meanings, and the first with none. */
  private doubt?: string;
  private misfit?: string;
  private first?: string;
  /** Under each reading of numbers. The group is the rows since the last total. */
  private readonly sums = new Map(
    [withPoint, withComma].map((reading) => [reading, { all: 0, group: 0, areDays: true }]),
  );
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
    this.first ??= place();
    let earlier: string | undefined;
    this.readings = this.readings.filter((reading) => {
      const value = cell.length <= LONGEST_TYPED_CELL && reading(cell);
      if (!value) return false;
      const sums = this.sums.get(reading);
      if (sums) {
        const number = Number(value);
        sums.all += number;
        sums.group += number;
        sums.areDays &&= number >= EARLY_DAY && number < LATE_DAY;
        if (hasFraction(value)) this.withFraction.add(reading);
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

  holdsSum(cell: string): boolean {
    return this.readings.some((reading) => {
      const { all = 0, group = 0 } = this.sums.get(reading) ?? {};
      const value = Number(reading(cell.trim()));
      return [all, group].some(
        (sum) => sum && Math.abs(value - sum) <= TOTAL_TOLERANCE * Math.abs(sum),
      );
    });
  }

  beginGroup() {
    for (const sums of this.sums.values()) sums.group = 0;
  }

  get hasDecimalCommas(): boolean {
    return this.readings[0] === withComma && this.hasComma;
  }

  /** Ends the survey. Returns a note if a column that looks numeric stays text. */
  settle(delimiter: string, besideCommas: boolean): string | undefined {
    const refuse = (meanings: string, ...flags: string[]) => {
      throw new NeedsCommand(
        `${this.doubt} in column [${this.name}] is ambiguous: ${meanings}.`,
        flags,
      );
    };
    const [first, second] = this.readings;
    const { hasComma } = this;
    const pointMayGroup = delimiter === ";" || besideCommas;
    if (this.sampled === 0) {
      this.readings = [];
    } else if (second === monthFirst && this.doubt) {
      refuse("the day or the month may come first", "--date-order dmy", "--date-order mdy");
    } else if (second === withComma && (hasComma || (this.doubt && pointMayGroup))) {
      refuse("the mark may set off decimals or thousands", "--decimal point", "--decimal comma");
    } else if (first === withComma) {
      if (hasComma && delimiter === ",")
        refuse("it may be a number or a list", "--decimal comma", `--text ${shellWord(this.name)}`);
      if (!hasComma) this.readings = []; // Such as 192.168.100.200.
    }
    const [reading] = this.readings;
    if (reading && this.sums.get(reading)?.areDays && isNamedAsDate(this.name)) {
      this.doubt = this.first;
      const flags = [shellWord(this.name), "none"].map((value) => `--serial-dates ${value}`);
      refuse("it may be a date as a spreadsheet counts days", ...flags);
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
