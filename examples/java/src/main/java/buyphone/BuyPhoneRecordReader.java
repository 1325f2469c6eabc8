package buyphone;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;

/** Lines of product name, price and customer ids, separated by tabs. */
public class BuyPhoneRecordReader extends RecordReader<Text, BuyPhoneBean> {

  protected final LineRecordReader lines = new LineRecordReader();
  protected final Text key = new Text();
  protected final BuyPhoneBean value = new BuyPhoneBean();

  @Override
  public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
    lines.initialize(split, context);
  }

  @Override
  public boolean nextKeyValue() throws IOException {
    while (lines.nextKeyValue()) {
      String[] fields = lines.getCurrentValue().toString().split("\t", -1);
      if (fields.length < 3) continue;
      // Only the line at offset 0 can be the header, not the first line of every split.
      if (lines.getCurrentKey().get() == 0 && fields[1].equals("price")) continue;
      key.set(fields[0]);
      value.set(fields[0], Double.parseDouble(fields[1]), fields[2]);
      return true;
    }
    return false;
  }

  @Override
  public Text getCurrentKey() {
    return key;
  }

  @Override
  public BuyPhoneBean getCurrentValue() {
    return value;
  }

  @Override
  public float getProgress() throws IOException {
    return lines.getProgress();
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
