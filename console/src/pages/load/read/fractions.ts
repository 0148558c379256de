// The first value of a JSON field decides its type, so a 10 before a 19.99 would have that cut to
// 19. A survey finds such fields, and their whole numbers are then sent as 10.0.
import { hasFraction } from "./cell";

const MAX_PATHS = 100_000;
const TOKEN = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|[{}]|-?\d[\d.eE+-]*/g;

function replaceNumbers(json: string, replace: (path: string, number: string) => string) {
  const objects: string[] = [];
  let path = "";
  return json.replace(TOKEN, (token, text?: string, colon?: string) => {
    if (colon) path = `${objects.at(-1)}.${text}`;
    else if (token === "{") objects.push(path);
    else if (token === "}") path = objects.pop() ?? "";
    else if (text === undefined) return replace(path, token);
    return token;
  });
}

export class Fractions {
  private readonly beganWhole = new Map<string, boolean>();
  private readonly late = new Set<string>();

  survey(json: string) {
    replaceNumbers(json, (path, number) => {
      const began = this.beganWhole.get(path);
      if (began && hasFraction(number)) this.late.add(path);
      if (began === undefined && this.beganWhole.size < MAX_PATHS) {
        this.beganWhole.set(path, !hasFraction(number));
      }
      return number;
    });
  }

  apply(json: string): string {
    if (!this.late.size) return json;
    return replaceNumbers(json, (path, number) =>
      this.late.has(path) && !hasFraction(number) ? `${number}.0` : number,
    );
  }
}
