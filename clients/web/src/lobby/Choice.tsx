// A row of radio buttons.
import { useId } from "preact/hooks";

interface Props {
  legend: string;
  /** The words for each value, or just the values. */
  options: Record<number, string> | number[];
  value: number;
  onChange: (value: number) => void;
}

export function Choice({ legend, options, value, onChange }: Props) {
  const group = useId();
  const entries = Array.isArray(options) ? options.map((n) => [n, n]) : Object.entries(options);
  return (
    <fieldset class="choice">
      <legend>{legend}</legend>
      <div>
        {entries.map(([option, words]) => (
          <label key={option}>
            <input
              type="radio"
              name={group}
              checked={Number(option) === value}
              onChange={() => onChange(Number(option))}
            />
            {words}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
