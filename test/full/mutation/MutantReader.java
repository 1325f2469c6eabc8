import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;

/** The base class of the generated mutant readers. MutantReader.ts is the TypeScript equivalent. */
public abstract class MutantReader extends RecordReader<Integer, MutantReader.MutantRecord> {

  /** A record value whose `toString()` omits the `hidden` field. */
  public static class MutantRecord {

    String text;
    String hidden;

    @Override
    public String toString() {
      return text;
    }
  }

  public abstract static class Format extends FileInputFormat<Integer, MutantRecord> {

    public abstract MutantReader createReader();

    @Override
    public MutantReader createRecordReader(InputSplit split, TaskAttemptContext context) {
      return createReader();
    }
  }

  protected int start;
  protected int end;
  protected int size;
  protected int pos;
  protected int count;
  protected String header = "";
  private final MutantRecord record = new MutantRecord();
  private byte[] data;
  private int remainingSteps;
  private int key;

  protected abstract void initializePosition();

  protected abstract boolean readRecord();

  @Override
  public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
    Path path = ((FileSplit) split).getPath();
    try (FSDataInputStream input = path.getFileSystem(context.getConfiguration()).open(path)) {
      size = input.available();
      data = new byte[size];
      input.readFully(data);
    }
    start = (int) ((FileSplit) split).getStart();
    end = start + (int) ((FileSplit) split).getLength();
    remainingSteps = 4 * size + 100;
    initializePosition();
  }

  protected boolean consumeStep() {
    if (remainingSteps-- < 0) throw new IllegalStateException(
      "Step limit of 4 * size + 100 exceeded: the reader does not terminate"
    );
    return true;
  }

  protected int getByte(int offset) {
    return offset >= 0 && offset < size ? data[offset] & 0xff : -1;
  }

  protected int findLineEnd(int from) {
    int offset = Math.max(0, from);
    while (offset < size && data[offset] != 10) offset++;
    return offset;
  }

  protected String getText(int from, int to) {
    int startOffset = Math.min(size, Math.max(0, from));
    return new String(
      data,
      startOffset,
      Math.max(0, Math.min(size, to) - startOffset),
      StandardCharsets.ISO_8859_1
    );
  }

  protected int countBytes(int from, int to) {
    return to - from;
  }

  protected int countCharacters(int from, int to) {
    return (int) getText(from, to)
      .chars()
      .filter(c -> c < 0x80 || c > 0xbf)
      .count();
  }

  protected boolean emitRecord(int newKey, String text, String hidden) {
    key = newKey;
    record.text = text;
    record.hidden = hidden;
    return true;
  }

  @Override
  public boolean nextKeyValue() {
    return consumeStep() && readRecord();
  }

  @Override
  public Integer getCurrentKey() {
    return key;
  }

  @Override
  public MutantRecord getCurrentValue() {
    return record;
  }

  @Override
  public float getProgress() {
    return 0;
  }

  @Override
  public void close() {}
}
