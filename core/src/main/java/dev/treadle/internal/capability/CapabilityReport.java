package dev.treadle.internal.capability;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tests every {@link Capability} on this JVM, whatever its release, and exits with 1 if any does not fit. Run it without the
 * agent, as {@code docs/porting.md} shows.
 */
public final class CapabilityReport {
    private static final long PATIENCE_SECONDS = 30;

    private CapabilityReport() {}

    public static void main(String[] args) throws InterruptedException {
        System.out.println(System.getProperty("java.vm.name") + " " + Runtime.version() + " on "
                + System.getProperty("os.name") + " " + System.getProperty("os.arch"));
        int misfits = 0;
        for (Capability capability : Capability.values()) {
            // The name comes first, to show which test has crashed the JVM.
            System.out.printf("%-9s %-36s", capability.need.name().toLowerCase(Locale.ROOT), capability.title);
            Throwable problem = test(capability);
            System.out.println(problem == null ? "fits" : describe(capability, Capability.rootCause(problem)));
            if (problem != null) misfits++;
        }
        System.out.println(misfits + " of " + Capability.values().length + " capabilities do not fit.");
        System.exit(misfits == 0 ? 0 : 1);
    }

    /** Runs the test on a thread of its own, since on a strange JDK it may hang. */
    private static @Nullable Throwable test(Capability capability) throws InterruptedException {
        var problem = new AtomicReference<@Nullable Throwable>();
        Thread thread = Thread.ofPlatform().daemon().start(() -> {
            try {
                capability.selfTest.run();
            } catch (Throwable e) {
                problem.set(e);
            }
        });
        if (thread.join(Duration.ofSeconds(PATIENCE_SECONDS))) return problem.get();
        var hang = new TimeoutException("no result after " + PATIENCE_SECONDS + " s");
        hang.setStackTrace(thread.getStackTrace());
        return hang;
    }

    private static String describe(Capability capability, Throwable cause) {
        String where = Stream.of(cause.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("dev.treadle."))
                .filter(frame -> !frame.getMethodName().matches("load|constant|expect"))
                .findFirst()
                .map(frame -> ", at " + frame.getFileName() + ":" + frame.getLineNumber())
                .orElse("");
        return "DOES NOT FIT%n    %s%s%n    Without it, %s. See %s."
                .formatted(
                        cause,
                        where,
                        capability.without,
                        capability.holders.stream().map(Class::getSimpleName).collect(Collectors.joining(", ")));
    }
}
