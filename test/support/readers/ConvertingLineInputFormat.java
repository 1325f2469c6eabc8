import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;

/** Reads lines, and lets a subclass convert each line's offset to a key and its text to a value. */
public abstract class ConvertingLineInputFormat extends FileInputFormat<Object, Object> {

  Object createKey(LongWritable offset, Configuration conf) {
    return offset;
  }

  abstract Object createValue(Text line);

  @Override
  public RecordReader<Object, Object> createRecordReader(
    InputSplit unusedSplit,
    TaskAttemptContext taskContext
  ) {
    LineRecordReader lineReader = new LineRecordReader();
    return new RecordReader<Object, Object>() {
      @Override
      public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
        lineReader.initialize(split, context);
      }

      @Override
      public boolean nextKeyValue() throws IOException {
        return lineReader.nextKeyValue();
      }

      @Override
      public float getProgress() throws IOException {
        return lineReader.getProgress();
      }

      @Override
      public void close() throws IOException {
        lineReader.close();
      }

      @Override
      public Object getCurrentKey() {
        return createKey(lineReader.getCurrentKey(), taskContext.getConfiguration());
      }

      @Override
      public Object getCurrentValue() {
        return createValue(lineReader.getCurrentValue());
      }
    };
  }
}
