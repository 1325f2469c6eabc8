import { ColumnarRecordReader } from '../../../rows/columnar-record-reader';
import { openParquetFile } from './file';

export { inspectParquet } from './inspection';

export const createParquetReader = (): ColumnarRecordReader => new ColumnarRecordReader(openParquetFile);
