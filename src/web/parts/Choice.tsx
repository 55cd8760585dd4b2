import type { ReactNode } from 'react';

interface Props<Value> {
  label: string;
  options: [value: Value, text: string][];
  value: Value;
  onChange(value: Value): void;
}

/** A row of buttons, one of which is pressed. */
export function Choice<Value>({ label, options, value, onChange }: Props<Value>): ReactNode {
  return (
    <div role="group" aria-label={label} className="choice">
      {options.map(([option, text]) => (
        <button
          key={text}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
