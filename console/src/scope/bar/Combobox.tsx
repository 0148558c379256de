import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "../../ui/Icon";

export interface Choice {
  text: string;
  note: string;
}

interface Props<T extends Choice> {
  name: string;
  label: string;
  icon: IconName;
  placeholder: string;
  value: string;
  choices: T[];
  /** Shown below the choices. */
  hint?: string;
  onInput: (input: HTMLInputElement) => void;
  onFocus: (input: HTMLInputElement) => void;
  onPick: (choice: T, input: HTMLInputElement) => void;
  /** Enter, with no choice marked. */
  onEnter: () => void;
  onBlur?: () => void;
  /** For choices that complete a part of the text. */
  staysOpen?: boolean;
}

const MOST_SHOWN = 100;

/** A text field with a list of choices, which the arrow keys walk. */
export function Combobox<T extends Choice>(props: Props<T>) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [isOpen, setOpen] = useState(false);
  // By its text, since choices that arrive late shift the others.
  const [marked, setMarked] = useState<string>();
  const choices = props.choices.slice(0, MOST_SHOWN);
  const hidden = props.choices.length - choices.length;
  const hint = hidden > 0 ? `Type to find ${hidden} more.` : props.hint;
  const isShown = isOpen && (choices.length > 0 || !!hint);
  const at = isShown ? choices.findIndex(({ text }) => text === marked) : -1;
  useLayoutEffect(() => {
    document.getElementById(`${id}-${at}`)?.scrollIntoView({ block: "nearest" });
  }, [id, at]);

  function show(open: boolean) {
    setOpen(open);
    setMarked(undefined);
  }
  function pick(choice: T) {
    show(!!props.staysOpen);
    if (input.current) props.onPick(choice, input.current);
  }
  function onKeyDown(event: KeyboardEvent) {
    const choice = choices[at];
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = event.key === "ArrowDown" ? at + 1 : Math.max(at, 0) - 1;
      setOpen(true);
      setMarked(choices.at(next % choices.length)?.text);
    } else if (choice && (event.key === "Enter" || event.key === "Tab")) {
      pick(choice);
    } else if (event.key === "Enter") {
      show(false);
      props.onEnter();
    } else if (event.key === "Escape" && isShown) {
      show(false);
    } else {
      return;
    }
    event.preventDefault();
  }
  const opening = (tell: (input: HTMLInputElement) => void) => (event: Event) => {
    show(true);
    tell(event.currentTarget as HTMLInputElement);
  };

  return (
    <div class={`scope-combo scope-${props.name}`}>
      <Icon name={props.icon} />
      <input
        ref={input}
        name={props.name}
        role="combobox"
        aria-label={props.label}
        aria-autocomplete="list"
        aria-expanded={isShown}
        aria-controls={id}
        aria-activedescendant={at < 0 ? undefined : `${id}-${at}`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        enterKeyHint="search"
        placeholder={props.placeholder}
        value={props.value}
        onInput={opening(props.onInput)}
        onFocus={opening(props.onFocus)}
        onClick={opening(props.onFocus)}
        onKeyDown={onKeyDown}
        onBlur={() => {
          show(false);
          props.onBlur?.();
        }}
      />
      <div class="scope-popup" hidden={!isShown}>
        <div
          id={id}
          role="listbox"
          tabIndex={-1}
          aria-label={props.label}
          onMouseDown={(event) => event.preventDefault()}
        >
          {isShown &&
            choices.map((choice, place) => (
              <button
                key={choice.text}
                id={`${id}-${place}`}
                type="button"
                role="option"
                tabIndex={-1}
                aria-selected={place === at}
                onClick={() => pick(choice)}
              >
                <span>{choice.text}</span>
                <small>{choice.note}</small>
              </button>
            ))}
        </div>
        {isShown && hint && <p>{hint}</p>}
      </div>
    </div>
  );
}
