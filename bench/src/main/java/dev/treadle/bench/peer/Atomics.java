package dev.treadle.bench.peer;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.regex.Pattern;

/**
 * Counts the locks and atomic writes in each workload, by running a copy of Treadle with a counter at each such call. Two
 * cores cannot show how it scales, but what all Ps share is what would limit it.
 */
public final class Atomics extends ClassLoader {
    private static final int OPERATIONS = 1_000_000;
    private static final Pattern ATOMIC_WRITE = Pattern.compile("compareAnd.*|getAnd.*|.*AndGet");
    /**
     * The classes with one instance for each scheduler, which all Ps share. In MachineCounters, only the source of ids
     * is written atomically.
     */
    private static final Pattern GLOBAL = Pattern.compile(
            "GlobalQueue|LongWork.*|Retaker|IdleSet|MachinePool|Registry.*|Lifecycle|Sysmon|IdleWatcher|LockHolders|BlockedMachines"
                    + "|PreemptedMachines|ProcessorMonitor|Mailbox|Suspender|MachineCounters|Netpoller|SchedulerCore");

    private static final Pattern PER_PROCESSOR = Pattern.compile("RunQueue|Lease|TimerHeap|PoolShards.*");
    private static final List<String> COLUMNS = List.of("global locks", "global atomics", "a P's own", "an object's");
    private static final AtomicLongArray COUNTS = new AtomicLongArray(COLUMNS.size());

    private Atomics() {
        super(Atomics.class.getClassLoader());
    }

    /** Called by the instrumented copy of Treadle. */
    public static void count(int column) {
        COUNTS.incrementAndGet(column);
    }

    static void main() throws ReflectiveOperationException {
        var step = new Atomics()
                .loadClass(TreadlePeer.class.getName())
                .getDeclaredMethod("runAlone", String.class, int.class);
        step.setAccessible(true);
        IO.println("| For each operation | " + String.join(" | ", COLUMNS) + " |\n|---|---|---|---|---|");
        for (String name : List.of("pingpong", "spsc", "mpmc", "select4", "spawn", "skynet", "mutex", "timers")) {
            int size = name.equals("timers") ? OPERATIONS / 10 : OPERATIONS;
            step.invoke(null, name, size / 10);
            for (int column = 0; column < COLUMNS.size(); column++) COUNTS.set(column, 0);
            step.invoke(null, name, size);
            var line = new StringBuilder("| " + name + " |");
            for (int column = 0; column < COLUMNS.size(); column++) {
                line.append(" %.4f |".formatted(COUNTS.get(column) / (double) OPERATIONS));
            }
            IO.println(line);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("dev.treadle.") || name.equals(Atomics.class.getName()))
            return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) throw new ClassNotFoundException(name);
            byte[] bytes = in.readAllBytes();
            String owner = name.substring(name.lastIndexOf('.') + 1);
            if (!name.startsWith("dev.treadle.bench.") && !owner.equals("SpinLock")) {
                bytes = ClassFile.of()
                        .transformClass(
                                ClassFile.of().parse(bytes),
                                ClassTransform.transformingMethodBodies(
                                        (code, element) -> instrument(owner, code, element)));
            }
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static void instrument(String owner, CodeBuilder code, CodeElement element) {
        if (element instanceof InvokeInstruction call) {
            boolean locks = call.name().equalsString("lock")
                    && !call.owner().asInternalName().endsWith("Mutex");
            if (locks || ATOMIC_WRITE.matcher(call.name().stringValue()).matches()) {
                int column = GLOBAL.matcher(owner).matches()
                        ? (locks ? 0 : 1)
                        : PER_PROCESSOR.matcher(owner).matches() ? 2 : 3;
                code.loadConstant(column)
                        .invokestatic(
                                ClassDesc.of(Atomics.class.getName()),
                                "count",
                                MethodTypeDesc.of(ConstantDescs.CD_void, ConstantDescs.CD_int));
            }
        }
        code.with(element);
    }
}
