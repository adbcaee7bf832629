/** Go's G-M-P goroutine scheduler for the JVM. Start with {@code dev.treadle.Go}. */
@org.jspecify.annotations.NullMarked
@SuppressWarnings("module") // The test kit is built later.
module dev.treadle {
    requires static org.jspecify;
    requires static com.google.errorprone.annotations;
    requires java.management;
    requires static java.instrument;
    requires static jdk.jfr;

    exports dev.treadle;
    exports dev.treadle.diagnostics;
    exports dev.treadle.sync;
    exports dev.treadle.time;
    exports dev.treadle.internal.agent to
            java.instrument;
    exports dev.treadle.internal.boot to
            dev.treadle.junit;
    exports dev.treadle.internal.spawn to
            dev.treadle.junit;
    exports dev.treadle.internal.config to
            dev.treadle.junit;
    exports dev.treadle.internal.diag to
            dev.treadle.junit;
    exports dev.treadle.internal.diag.dump to
            dev.treadle.junit;
    exports dev.treadle.internal.jdk to
            dev.treadle.junit;
    exports dev.treadle.internal.sched to
            dev.treadle.junit;
    exports dev.treadle.internal.sync to
            dev.treadle.junit;
    exports dev.treadle.internal.timer to
            dev.treadle.junit;
}
