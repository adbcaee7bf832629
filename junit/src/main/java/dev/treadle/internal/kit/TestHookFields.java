package dev.treadle.internal.kit;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.MTD_void;

import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.VirtualThreads;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The way from patched code to {@link TestHooks}. The JDK cannot see Treadle's classes, so each hook is a function in a
 * static field of a class in {@code java.lang}. This defines that class, and writes the calls.
 */
final class TestHookFields {
    static final String NAME = "java.lang.TreadleTestHooks";

    private static final ClassDesc FIELDS = ClassDesc.of(NAME);
    private static final ClassDesc THREAD = ClassDesc.of(Thread.class.getName());
    private static final ClassDesc ON_LONG = ClassDesc.of(LongUnaryOperator.class.getName());
    private static final ClassDesc ON_OBJECT = ClassDesc.of(UnaryOperator.class.getName());
    private static final ClassDesc RUNNABLE = ClassDesc.of(Runnable.class.getName());
    private static final ClassDesc CONSUMER = ClassDesc.of(Consumer.class.getName());

    private TestHookFields() {}

    static CodeBuilder mapLong(CodeBuilder code, String field) {
        return code.getstatic(FIELDS, field, ON_LONG)
                .dup_x2()
                .pop()
                .invokeinterface(ON_LONG, "applyAsLong", MethodTypeDesc.of(CD_long, CD_long));
    }

    static void mapInstant(CodeBuilder code) {
        code.getstatic(FIELDS, "instant", ON_OBJECT)
                .swap()
                .invokeinterface(ON_OBJECT, "apply", MethodTypeDesc.of(CD_Object, CD_Object))
                .checkcast(ClassDesc.of(Instant.class.getName()));
    }

    static void run(CodeBuilder code, String field) {
        code.getstatic(FIELDS, field, RUNNABLE).invokeinterface(RUNNABLE, "run", MTD_void);
    }

    static void passFirstLocal(CodeBuilder code, String field) {
        code.getstatic(FIELDS, field, CONSUMER)
                .aload(0)
                .invokeinterface(CONSUMER, "accept", MethodTypeDesc.of(CD_void, CD_Object));
    }

    /** Passes the thread of the queue's node that is the method's argument. */
    static void passWaiter(CodeBuilder code, String field) {
        code.getstatic(FIELDS, field, CONSUMER)
                .aload(1)
                .getfield(
                        ClassDesc.of(AbstractQueuedSynchronizer.class.getName()).nested("Node"), "waiter", THREAD)
                .invokeinterface(CONSUMER, "accept", MethodTypeDesc.of(CD_void, CD_Object));
    }

    static void setUnblocking(CodeBuilder code) {
        code.putstatic(FIELDS, "unblocking", THREAD);
    }

    static void define() throws ReflectiveOperationException {
        List<Field<?>> fields = List.of(
                mapping("nanoTime", (test, _) -> test.nanoTime()),
                mapping("currentTimeMillis", (test, _) -> test.instant().toEpochMilli()),
                mapping("random", (test, _) -> test.random()),
                mapping("pinned", (test, nanos) -> {
                    test.passWhilePinned(nanos);
                    return 0;
                }),
                new Field<>("instant", UnaryOperator.class, (UnaryOperator<Instant>)
                        real -> VirtualThreads.currentCarrier() instanceof TestHooks test ? test.instant() : real),
                event("operation", TestHooks::beforeOperation),
                event("loop", TestHooks::inLoop),
                event("jdkLock", TestHooks::beforeJdkLock),
                event("jdkTry", TestHooks::beforeJdkTry),
                event("jdkUnlock", TestHooks::beforeJdkUnlock),
                event("forkJoin", TestHooks::beforeForkJoin),
                TestHookFields.<Executor>about("submitting", TestHooks::submitting),
                TestHookFields.<Executor>about("working", TestHooks::working),
                TestHookFields.<Thread>about("started", TestHooks::started),
                TestHookFields.<Thread>about("signalled", TestHooks::signalled),
                TestHookFields.<Thread>about("unparked", TestHooks::unparked));
        int flags = ACC_PUBLIC | ACC_STATIC | ACC_VOLATILE;
        Class<?> holder = JavaBase.lookupIn(Thread.class)
                .defineClass(ClassFile.of().build(FIELDS, type -> {
                    type.withFlags(ACC_PUBLIC | ACC_FINAL).withField("unblocking", THREAD, flags);
                    for (Field<?> field : fields)
                        type.withField(field.name(), ClassDesc.of(field.type().getName()), flags);
                }));
        for (Field<?> field : fields) holder.getField(field.name()).set(null, field.hook());
    }

    private record Field<T>(String name, Class<T> type, T hook) {}

    private interface Mapping {
        long apply(TestHooks test, long real);
    }

    private static Field<LongUnaryOperator> mapping(String name, Mapping mapping) {
        return new Field<>(
                name,
                LongUnaryOperator.class,
                real -> VirtualThreads.currentCarrier() instanceof TestHooks test ? mapping.apply(test, real) : real);
    }

    private static Field<Runnable> event(String name, Consumer<TestHooks> event) {
        return new Field<>(name, Runnable.class, () -> {
            if (VirtualThreads.currentCarrier() instanceof TestHooks test) event.accept(test);
        });
    }

    private static <T> Field<?> about(String name, BiConsumer<TestHooks, T> event) {
        return new Field<>(name, Consumer.class, (Consumer<@Nullable T>) subject -> {
            if (subject != null && VirtualThreads.currentCarrier() instanceof TestHooks test)
                event.accept(test, subject);
        });
    }
}
