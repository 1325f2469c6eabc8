import { ColumnarRecordReader } from '../../../rows/columnar-record-reader';
import { openOrcFile } from './file';

export { inspectOrc } from './inspection';

export const createOrcReader = (): ColumnarRecordReader => new ColumnarRecordReader(openOrcFile);
