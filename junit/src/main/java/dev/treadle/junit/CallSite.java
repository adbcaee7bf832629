package dev.treadle.junit;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.kit.JdkWaits;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A stack, read as a call into Treadle or the JDK and the line of the user's that made it. */
final class CallSite {
    private static final Map<String, String> KNOWN_AS = Map.of(
            "GoroutineHandle", "Goroutine",
            "ContextNode", "Context",
            "CancellableContext", "Context",
            "OwnerlessLock", "Lock");

    private final Supplier<StackTraceElement[]> stack;

    /** What happens there, if it is no call that the stack shows. */
    private final @Nullable String action;

    private CallSite(Supplier<StackTraceElement[]> stack, @Nullable String action) {
        this.action = action;
        this.stack = stack;
    }

    /** Resolving the frames costs several times as much as capturing them, and most are never read. */
    static CallSite here() {
        return new CallSite(new Throwable()::getStackTrace, null);
    }

    static CallSite here(String action) {
        return new CallSite(new Throwable()::getStackTrace, action);
    }

    static CallSite of(Thread thread) {
        StackTraceElement[] frames = Stacks.of(thread);
        return new CallSite(() -> frames, null);
    }

    /** Returns the line that made the call. */
    @Nullable
    StackTraceElement caller() {
        return Arrays.stream(stack.get()).filter(Frames::isProgram).findFirst().orElse(null);
    }

    /** Returns the frames inside the call, innermost first. */
    List<StackTraceElement> inside() {
        return Arrays.stream(stack.get())
                .takeWhile(frame -> !Frames.isProgram(frame))
                .toList();
    }

    /** Returns the call and its caller, such as {@code Channel.send at shop.Till.pay (Till.java:12)}. */
    @Override
    public String toString() {
        if (action != null) return Text.inert(action) + " at " + Frames.describe(caller());
        List<StackTraceElement> inside = inside();
        StackTraceElement[] frames = stack.get();
        if (inside.size() == frames.length) return withoutCaller(inside);
        // At a monitor's entry the line depends on whether the method has been compiled, so it is left out.
        if (inside.isEmpty() || inside.getLast().getClassName().startsWith("java.lang.Treadle"))
            return Frames.method(frames[inside.size()]);
        return call(inside.getLast()) + " at " + Frames.describe(frames[inside.size()]);
    }

    /** For a task that is a method reference, or for what follows a task. */
    private static String withoutCaller(List<StackTraceElement> frames) {
        for (StackTraceElement frame : frames.reversed()) {
            String name = frame.getClassName();
            boolean entry = name.startsWith("dev.treadle.internal.")
                    || name.startsWith("dev.treadle.junit.")
                    || frame.getMethodName().matches("run|runWorker|work|call|lambda.*");
            if (!entry) return call(frame);
        }
        return "the test's next method";
    }

    private static String call(StackTraceElement frame) {
        String name = frame.getClassName();
        String type = name.substring(name.lastIndexOf('.') + 1).replace('$', '.');
        return KNOWN_AS.getOrDefault(type, JdkWaits.publicName(type)) + "." + frame.getMethodName();
    }
}
