package inputformat.bridge.mapper;

import inputformat.bridge.job.TaskEnvironment;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.MapRunner;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;

/** Runs an old API (mapred) Mapper. */
@SuppressWarnings("unchecked")
final class MapredRunner extends MapperRunner {

  private final OutputCollector<Object, Object> collector;
  private final RecordReader<Object, Object> reader = new MapredTaskReader();
  private Mapper<Object, Object, Object, Object> mapper;

  MapredRunner(MapTask task, TaskEnvironment environment) {
    super(task, environment.conf, "close");
    collector = task::writePair;
  }

  @Override
  Class<?> getMapperClass() {
    return conf.getMapperClass();
  }

  @Override
  boolean hasCustomLoop() {
    return conf.getMapRunnerClass() != MapRunner.class;
  }

  @Override
  void runCustomLoop() throws Exception {
    MapRunnable<Object, Object, Object, Object> runner = (MapRunnable<
      Object,
      Object,
      Object,
      Object
    >) createInstance(conf.getMapRunnerClass(), conf);
    runner.run(reader, collector, task.cursor.reporter);
  }

  @Override
  void callSetup() throws Exception {
    mapper = (Mapper<Object, Object, Object, Object>) createInstance(getMapperClass(), conf);
  }

  @Override
  boolean nextRecord() throws Exception {
    return task.nextRecord(task.cursor.key, task.cursor.value);
  }

  @Override
  void callMap() throws IOException {
    mapper.map(task.cursor.key, task.cursor.value, collector, task.cursor.reporter);
  }

  @Override
  void callCleanup() throws IOException {
    mapper.close();
  }

  private final class MapredTaskReader implements RecordReader<Object, Object> {

    @Override
    public boolean next(Object key, Object value) throws IOException {
      try {
        return task.nextRecord(key, value);
      } catch (InterruptedException ignored) {
        throw new InterruptedIOException();
      }
    }

    @Override
    public Object createKey() {
      return task.cursor.mapredReader.createKey();
    }

    @Override
    public Object createValue() {
      return task.cursor.mapredReader.createValue();
    }

    @Override
    public long getPos() throws IOException {
      return task.cursor.mapredReader.getPos();
    }

    @Override
    public float getProgress() throws IOException {
      return task.cursor.mapredReader.getProgress();
    }

    @Override
    public void close() {}
  }
}
