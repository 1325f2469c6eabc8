package inputformat.bridge.mapper;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.job.TaskEnvironment;
import inputformat.bridge.values.RecordValues;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.chain.Chain;
import org.apache.hadoop.mapreduce.lib.chain.ChainMapper;
import org.apache.hadoop.mapreduce.lib.input.DelegatingMapper;
import org.apache.hadoop.mapreduce.lib.map.MultithreadedMapper;
import org.apache.hadoop.mapreduce.lib.map.WrappedMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.task.MapContextImpl;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Runs a new API (mapreduce) Mapper. */
final class MapreduceRunner extends MapperRunner {

  private static final MethodHandle SETUP_METHOD = findMapperMethod("setup", Mapper.Context.class);
  private static final MethodHandle MAP_METHOD = findMapperMethod(
    "map",
    Object.class,
    Object.class,
    Mapper.Context.class
  );
  private static final MethodHandle CLEANUP_METHOD = findMapperMethod("cleanup", Mapper.Context.class);
  private static final String CHAIN_KEY_PREFIX = "mapreduce.chain.mapper";

  private final InputSplit split;
  private final TaskAttemptID attemptId;
  private final Mapper<Object, Object, Object, Object>.Context context;
  /** The first stage receives the input records. */
  private final List<MapperStage> stages = new ArrayList<>();

  /** One instance of a Mapper, with its context. */
  private final class MapperStage {

    final Class<?> mapperClass;
    final Mapper<Object, Object, Object, Object>.Context context;
    Mapper<Object, Object, Object, Object> mapper;

    MapperStage(Class<?> mapperClass, Mapper<Object, Object, Object, Object>.Context context) {
      this.mapperClass = mapperClass;
      this.context = context;
    }

    @SuppressWarnings("unchecked")
    Mapper<Object, Object, Object, Object> createMapper() throws ReflectiveOperationException {
      return (Mapper<Object, Object, Object, Object>) createInstance(mapperClass, context.getConfiguration());
    }

    void callMap(Object key, Object value) throws Throwable {
      MAP_METHOD.invokeExact(mapper, key, value, context);
    }
  }

  MapreduceRunner(MapTask task, TaskEnvironment environment, TaskAttemptID attemptId) throws Exception {
    super(task, environment.conf, "cleanup");
    this.attemptId = attemptId;
    split = (InputSplit) environment.split;
    context = createContext(conf, new MapOutputWriter(null));
    addStages(getMapperClass());
  }

  private Mapper<Object, Object, Object, Object>.Context createContext(
    Configuration stageConf,
    MapOutputWriter writer
  ) throws IOException {
    TaskAttemptContext attemptContext = new TaskAttemptContextImpl(conf, attemptId);
    FileOutputCommitter committer = new FileOutputCommitter(
      FileOutputFormat.getOutputPath(attemptContext),
      attemptContext
    );
    return new WrappedMapper<>().getMapContext(
      new MapContextImpl<>(
        stageConf,
        attemptId,
        new MapreduceTaskReader(),
        writer,
        committer,
        task.cursor.reporter,
        split
      )
    );
  }

  /**
   * ChainMapper and MultithreadedMapper run their Mappers on threads, where a pair could not be attributed to
   * its input record. Their Mappers are therefore called sequentially, in an order that the threads could
   * also produce.
   */
  private void addStages(Class<?> type) throws Exception {
    if (type == MultithreadedMapper.class) {
      for (int i = 0; i < MultithreadedMapper.getNumberOfThreads(context); i++) stages.add(
        new MapperStage(MultithreadedMapper.getMapperClass(context), context)
      );
    } else if (type == ChainMapper.class) {
      Method getChainElementConf = RecordValues.makeAccessible(
        Chain.class.getDeclaredMethod("getChainElementConf", Configuration.class, String.class)
      );
      for (int i = conf.getInt(CHAIN_KEY_PREFIX + ".size", 0) - 1; i >= 0; i--) {
        Configuration stageConf = (Configuration) getChainElementConf.invoke(
          null,
          conf,
          CHAIN_KEY_PREFIX + ".mapper.config." + i
        );
        MapOutputWriter writer = new MapOutputWriter(stages.isEmpty() ? null : stages.get(0));
        stages.add(
          0,
          new MapperStage(
            conf.getClass(CHAIN_KEY_PREFIX + ".mapper.class." + i, null),
            createContext(stageConf, writer)
          )
        );
      }
    }
    if (!stages.isEmpty() && !hasCustomLoop()) return;
    stages.clear();
    stages.add(new MapperStage(type, context));
  }

  private static MethodHandle findMapperMethod(String name, Class<?>... parameterTypes) {
    try {
      return MethodHandles.lookup().unreflect(
        RecordValues.makeAccessible(Mapper.class.getDeclaredMethod(name, parameterTypes))
      );
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }

  /**
   * For DelegatingMapper, returns the Mapper class that the split specifies, since DelegatingMapper only
   * calls that Mapper's `run`.
   */
  @Override
  Class<?> getMapperClass() throws Exception {
    Class<?> configuredClass = context.getMapperClass();
    if (
      configuredClass != DelegatingMapper.class || JobInput.unwrapTaggedSplit(split) == split
    ) return configuredClass;
    return (Class<?>) RecordValues.makeAccessible(split.getClass().getMethod("getMapperClass")).invoke(split);
  }

  @Override
  boolean hasCustomLoop() throws Exception {
    for (MapperStage stage : stages)
      if (
        stage.mapperClass.getMethod("run", Mapper.Context.class).getDeclaringClass() != Mapper.class
      ) return true;
    return false;
  }

  @Override
  void runCustomLoop() throws Exception {
    stages.get(0).createMapper().run(context);
  }

  /**
   * Sets up the stages in reverse order, so that each stage is ready before the previous stage writes to it.
   */
  @Override
  void callSetup() throws Throwable {
    for (int i = stages.size() - 1; i >= 0; i--) {
      MapperStage stage = stages.get(i);
      stage.mapper = stage.createMapper();
      SETUP_METHOD.invokeExact(stage.mapper, stage.context);
    }
  }

  @Override
  boolean nextRecord() throws Exception {
    return task.nextRecord(null, null);
  }

  @Override
  void callMap() throws Throwable {
    stages.get(0).callMap(task.cursor.key, task.cursor.value);
  }

  @Override
  void callCleanup() throws Throwable {
    for (MapperStage stage : stages) CLEANUP_METHOD.invokeExact(stage.mapper, stage.context);
  }

  private final class MapreduceTaskReader extends RecordReader<Object, Object> {

    @Override
    public void initialize(InputSplit inputSplit, TaskAttemptContext attemptContext) {}

    @Override
    public boolean nextKeyValue() throws IOException, InterruptedException {
      return task.nextRecord(null, null);
    }

    @Override
    public Object getCurrentKey() {
      return task.cursor.key;
    }

    @Override
    public Object getCurrentValue() {
      return task.cursor.value;
    }

    @Override
    public float getProgress() throws IOException, InterruptedException {
      return task.cursor.getReaderProgress();
    }

    @Override
    public void close() {}
  }

  private final class MapOutputWriter extends RecordWriter<Object, Object> {

    /** The next Mapper of a chain, or null. */
    private final MapperStage nextStage;

    MapOutputWriter(MapperStage nextStage) {
      this.nextStage = nextStage;
    }

    @Override
    public void write(Object key, Object value) throws IOException, InterruptedException {
      try {
        if (nextStage == null) task.writePair(key, value);
        else nextStage.callMap(cloneIfWritable(key), cloneIfWritable(value));
      } catch (IOException | InterruptedException | RuntimeException | Error error) {
        throw error;
      } catch (Throwable error) {
        throw new IOException(error);
      }
    }

    private Object cloneIfWritable(Object value) {
      return value instanceof Writable ? WritableUtils.clone((Writable) value, conf) : value;
    }

    @Override
    public void close(TaskAttemptContext attemptContext) {}
  }
}
