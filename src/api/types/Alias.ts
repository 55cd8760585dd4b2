import { Required, Type } from '../decorators';

@Type('Leading parts of a URI that stand for others in uploads.')
export class Alias {
  @Required(() => String, 'The parts that are replaced, such as `postgres.default`.')
  from!: string;

  @Required(() => String, 'What replaces them, such as `postgres.db.example.com`.')
  to!: string;
}
