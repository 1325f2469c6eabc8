package buyphone;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** A first attempt, with three mistakes. docs/how-to/write-a-reader.md finds them one by one, on data/phones-messy.tsv. */
public class NaiveBuyPhoneInputFormat extends BuyPhoneInputFormat {

  @Override
  public RecordReader<Text, BuyPhoneBean> createRecordReader(InputSplit split, TaskAttemptContext context)
    throws IOException {
    NaiveReader reader = new NaiveReader();
    reader.initialize(split, context);
    return reader;
  }

  static class NaiveReader extends BuyPhoneRecordReader {

    @Override
    public boolean nextKeyValue() throws IOException {
      if (!lines.nextKeyValue()) return false;
      String[] fields = lines.getCurrentValue().toString().split("\t");
      if (fields.length == 3) {
        key.set(fields[0]);
        value.set(fields[0], Double.parseDouble(fields[1]), fields[2]);
      }
      return true;
    }
  }
}
