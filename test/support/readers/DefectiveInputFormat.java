import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;

/** Reads records with the defect that the `defect` property names. Mirrors the TypeScript version. */
public class DefectiveInputFormat extends FileInputFormat<Integer, String> {

  @Override
  public RecordReader<Integer, String> createRecordReader(InputSplit split, TaskAttemptContext context) {
    return new DefectiveRecordReader();
  }

  static class DefectiveRecordReader extends RecordReader<Integer, String> {

    private final List<String> records = new ArrayList<>();
    private FileSplit split;
    private TaskAttemptContext context;
    private int recordIndex = -1;

    private void addLines(byte[] delimiter) throws IOException {
      try (LineRecordReader reader = new LineRecordReader(delimiter)) {
        reader.initialize(split, context);
        while (reader.nextKeyValue()) records.add(reader.getCurrentValue().toString());
      }
    }

    private String readText(long startOffset, Charset charset) throws IOException {
      CompressionCodec codec = new CompressionCodecFactory(context.getConfiguration()).getCodec(
        split.getPath()
      );
      InputStream input = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
      DataOutputBuffer bytes = new DataOutputBuffer();
      IOUtils.copyBytes(codec == null ? input : codec.createInputStream(input), bytes, 4096, true);
      return new String(bytes.getData(), (int) startOffset, bytes.getLength() - (int) startOffset, charset);
    }

    private void addJsonObjects(Charset charset) throws IOException {
      Matcher objectMatcher = Pattern.compile("\\{(?:\"[^\"]*\"|[^}\"])*\\}?").matcher(
        readText(split.getStart(), charset)
      );
      while (objectMatcher.find() && objectMatcher.start() < split.getLength())
        records.add(objectMatcher.group());
    }

    private Matcher createEntryMatcher(String pattern) throws IOException {
      String text = readText(0, StandardCharsets.ISO_8859_1);
      return Pattern.compile(pattern, Pattern.MULTILINE)
        .matcher(text)
        .region((int) split.getStart(), text.length())
        .useAnchoringBounds(false);
    }

    @Override
    public void initialize(InputSplit inputSplit, TaskAttemptContext taskContext) throws IOException {
      split = (FileSplit) inputSplit;
      context = taskContext;
      long splitEnd = split.getStart() + split.getLength();
      String defect = context.getConfiguration().get("defect", "none");
      if (defect.equals("throws") && split.getStart() > 0) throw new IOException("not at the start");
      while (defect.equals("hangs") && split.getStart() > 0) Thread.yield();
      switch (defect) {
        case "overlap":
          addLines(new byte[] { '\n', '\n' });
          break;
        case "characters":
          addJsonObjects(StandardCharsets.UTF_8);
          break;
        case "marker":
          addJsonObjects(StandardCharsets.ISO_8859_1);
          break;
        case "next":
          for (
            Matcher entryMatcher = createEntryMatcher("^E.*\\n(?: .*\\n)*");
            entryMatcher.find() && (records.isEmpty() || entryMatcher.start() < splitEnd);

          ) records.add(entryMatcher.group());
          break;
        case "filter":
          for (
            Matcher lineMatcher = createEntryMatcher("^(?:#.*\\n)*([^#].*)");
            lineMatcher.find() && lineMatcher.start() < splitEnd;

          ) records.add(lineMatcher.group(1));
          break;
        case "compressed":
          records.addAll(Arrays.asList(readText(0, StandardCharsets.UTF_8).split("\n", -1)));
          break;
        case "random":
          records.add(String.valueOf(Math.random()));
          break;
        default:
          addLines(null);
          if (defect.equals("header") && !records.isEmpty()) records.remove(0);
      }
    }

    @Override
    public boolean nextKeyValue() {
      return ++recordIndex < records.size();
    }

    @Override
    public Integer getCurrentKey() {
      return recordIndex;
    }

    @Override
    public String getCurrentValue() {
      return records.get(recordIndex);
    }

    @Override
    public float getProgress() {
      return 0;
    }

    @Override
    public void close() {}
  }
}
