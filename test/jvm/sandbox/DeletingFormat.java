import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** A TextInputFormat whose RecordReader deletes the split's file in `close()`. */
public class DeletingFormat extends TextInputFormat {

  @Override
  public RecordReader<LongWritable, Text> createRecordReader(InputSplit split, TaskAttemptContext context) {
    return new LineRecordReader() {
      @Override
      public synchronized void close() throws IOException {
        super.close();
        Path file = ((FileSplit) split).getPath();
        if (!file.getFileSystem(context.getConfiguration()).delete(file, false)) throw new IOException(
          "Failed to delete " + file
        );
      }
    };
  }
}
