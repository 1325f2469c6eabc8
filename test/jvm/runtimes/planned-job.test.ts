import { describeForEachLanguage } from '../../support/languages';
import { definePlannedJobTests } from '../../support/planned-job-contract';

describeForEachLanguage('A planned job in a child process', ({ getReaderPath, runtimeOptions }) => {
  definePlannedJobTests(getReaderPath('FaultInjectingInputFormat'), runtimeOptions);
});
