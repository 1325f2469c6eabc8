import { definePlannedJobTests } from '../../support/planned-job-contract';

describe('A planned job of a built-in format', () => definePlannedJobTests('TextInputFormat'));
