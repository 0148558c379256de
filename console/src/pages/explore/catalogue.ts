// What each of a scope's fields is good for.
import type { Field } from "../../shared/scope";

const WITHOUT_TERMS = /geo_|shape|point|vector|binary|_range|histogram|aggregate_|conflict/;

export class Fields {
  private readonly byName: Map<string, Field>;
  private readonly keywordOf = new Map<string, Field>();
  /** Without multi-fields, which their parents stand for. */
  readonly listed: Field[] = [];

  constructor(all: Field[]) {
    this.byName = new Map(all.map((field) => [field.name, field]));
    for (const field of all) {
      const parent = this.byName.get(field.name.replace(/\.?[^.]*$/, ""));
      if (!parent || parent.type === "conflict") this.listed.push(field);
      else if (field.type === "keyword") this.keywordOf.set(parent.name, field);
    }
  }

  get = (name: string) => this.byName.get(name);

  canFilter(name: string): boolean {
    const field = this.get(name);
    return !!field?.searchable && !WITHOUT_TERMS.test(field.type);
  }

  /** The field itself, or the keyword beside a text, if it can be sorted on and counted. */
  comparable(name: string): Field | undefined {
    return [this.get(name), this.keywordOf.get(name)].find(
      (field) => field?.aggregatable && !WITHOUT_TERMS.test(field.type),
    );
  }
}
