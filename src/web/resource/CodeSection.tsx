import { type ReactNode, useState } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import { Choice } from '../parts/Choice';
import { Section } from '../parts/Section';

export const CODE = gql(`fragment Code on Resource { rawCode qualifiedCode }`);

type Code = ResultOf<typeof CODE>;

const FORMS: [keyof Code, string][] = [
  ['rawCode', 'As written'],
  ['qualifiedCode', 'Qualified'],
];

export function CodeSection({ title, code }: { title: string; code: Code }): ReactNode {
  const [form, setForm] = useState<keyof Code>(code.rawCode ? 'rawCode' : 'qualifiedCode');
  if (!code[form]) return null;
  const choice = <Choice label="Form" options={FORMS} value={form} onChange={setForm} />;
  return (
    <Section title={title} controls={code.rawCode && code.qualifiedCode && choice}>
      <pre tabIndex={0}>{code[form]}</pre>
    </Section>
  );
}
