#!/usr/bin/env node
import { CommanderError } from 'commander';
import { UserError } from '../model/errors';
import { EXIT } from './exitCodes';
import { printError, watchOutput } from './output';
import { createProgram } from './program';

watchOutput();

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.wrongUsage;
      return;
    }
    if (error instanceof UserError) printError(error.message);
    else console.error(error);
    process.exitCode = EXIT.failure;
  });
