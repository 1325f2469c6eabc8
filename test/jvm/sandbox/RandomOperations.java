import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A set of named file operations, which are applied to random paths. */
abstract class RandomOperations {

  /** Path components from the initial tree in random-operations.ts, plus a name that is not in that tree. */
  private static final String[] DIRECTORIES = { "", "", "", "", "d/", "d/", "e/", "d/d/", "n/", "l/" };
  private static final String[] NAMES = { "a", "a", "b", "d", "e", "n", "n", "l", "k" };

  final Random random;
  private final List<String> names = new ArrayList<>();
  private final List<FileOperation> operations = new ArrayList<>();
  private int writeCount;

  interface FileOperation {
    Object apply(String firstPath, String secondPath) throws Exception;
  }

  interface FileCommand {
    void run(String firstPath, String secondPath) throws Exception;
  }

  RandomOperations(Random random) {
    this.random = random;
  }

  /** Returns every file's name and content. */
  abstract String describeTree() throws IOException;

  /**
   * Replaces the root or working directory in `text` with a placeholder, so that results from two copies of a
   * tree are comparable.
   */
  abstract String removeRoot(String text);

  final void addQuery(String name, FileOperation operation) {
    names.add(name);
    operations.add(operation);
  }

  final void addCommand(String name, FileCommand command) {
    addQuery(name, (firstPath, secondPath) -> {
      command.run(firstPath, secondPath);
      return "done";
    });
  }

  final <T> T choose(T[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  String choosePath() {
    return choose(DIRECTORIES) + choose(NAMES);
  }

  final String[] runRandomOperation() {
    int index = random.nextInt(operations.size());
    String firstPath = choosePath();
    String secondPath = choosePath();
    String result;
    try {
      result = String.valueOf(operations.get(index).apply(firstPath, secondPath));
    } catch (Exception error) {
      result = "throws " + describeError(error instanceof UncheckedIOException ? error.getCause() : error);
    }
    return new String[] {
      removeRoot(names.get(index) + " " + firstPath + " " + secondPath),
      removeRoot(result),
    };
  }

  String describeError(Throwable error) {
    return error.getClass().getSimpleName();
  }

  final byte[] createContent() {
    return ("<" + ++writeCount + ">").getBytes();
  }

  final void writeAndClose(OutputStream stream) throws IOException {
    try (OutputStream output = stream) {
      output.write(createContent());
    }
  }

  static String readAndClose(InputStream stream) throws IOException {
    try (InputStream input = stream) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      for (int nextByte = input.read(); nextByte >= 0; nextByte = input.read()) bytes.write(nextByte);
      return bytes.toString("ISO-8859-1").replaceAll("[^ -~]", "?");
    }
  }
}
