package dev.treadle.internal.diag;

import static dev.treadle.internal.jdk.JdkFrames.isIn;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.jdk.FrameOwners;
import dev.treadle.internal.jdk.JdkFrames;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells whose code a frame is, and what a stack is doing. Stacks have their innermost frame first. */
public final class Frames {
    private static final List<String> CALLERS_OF_JDK = List.of(
            "dev.treadle.internal.sched.Parking",
            "dev.treadle.internal.sched.Preemption",
            "dev.treadle.internal.sched.Routine",
            "dev.treadle.internal.diag.");

    private static final Pattern PUTTING = Pattern.compile("chan send|\\w*(Queue|Deque)\\.(put|offer|transfer).*");
    private static final Pattern CONDITION = Pattern.compile("(Condition|Object|sync\\.Cond)\\..*");
    private static final Pattern NAMED_PUT =
            Pattern.compile("(put|send|publish|submit|enqueue|push|append|offer|write).*");

    private Frames() {}

    /** Hides the runtime's own frames, as Go does. */
    public static List<StackTraceElement> visible(StackTraceElement[] stack) {
        List<StackTraceElement> frames = new ArrayList<>(stack.length);
        boolean onlyJdk = true;
        for (StackTraceElement frame : stack) {
            // The JDK's frames above one of ours are how we wait, or take this very stack.
            if (onlyJdk && isIn(CALLERS_OF_JDK, frame)) frames.clear();
            onlyJdk &= isJdk(frame) || frame.getClassName().startsWith("dev.treadle.internal.");
            if (!FrameOwners.isRuntime(frame) && !JdkFrames.isPlumbing(frame)) frames.add(frame);
        }
        while (!frames.isEmpty() && method(frames.getLast()).equals("java.lang.reflect.Method.invoke")) {
            frames.removeLast(); // The launcher's.
        }
        return frames;
    }

    /** Returns the innermost frame of the program's own, or else the nearest thing to one. */
    public static @Nullable StackTraceElement site(List<StackTraceElement> stack) {
        List<StackTraceElement> outside = stack.stream()
                .filter(frame -> !isJdk(frame) && !FrameOwners.isApi(frame))
                .toList();
        return Stream.concat(outside.stream().filter(frame -> !FrameOwners.isLibrary(frame)), outside.stream())
                .findFirst()
                .orElse(stack.isEmpty() ? null : stack.getLast());
    }

    /** Names a wait in the JDK by the call that the program made, as Go names its own. */
    public static String jdkWait(List<StackTraceElement> stack) {
        return JdkFrames.waitName(stack);
    }

    /**
     * Tells whether a wait is for room in a queue. A condition says nothing of its purpose, but the name of the method that
     * waits for it often does.
     */
    public static boolean awaitsRoom(String wait, List<StackTraceElement> stack) {
        return PUTTING.matcher(wait).matches()
                || NAMED_PUT.matcher(conditionWaiter(wait, stack)).matches();
    }

    /** Returns the name of the program's method that waits for a condition, or an empty text for any other wait. */
    public static String conditionWaiter(String wait, List<StackTraceElement> stack) {
        if (!CONDITION.matcher(wait).matches()) return "";
        return stack.stream()
                .filter(Frames::isProgram)
                .map(StackTraceElement::getMethodName)
                .findFirst()
                .orElse("");
    }

    public static String method(StackTraceElement frame) {
        return Text.inert(frame.getClassName() + "." + frame.getMethodName());
    }

    /** Returns the file and the line. */
    public static String location(StackTraceElement frame) {
        String file = frame.getFileName() == null ? "?" : Text.inert(frame.getFileName());
        return file + ":" + Math.max(frame.getLineNumber(), 0); // Go's format has a line, so native code gets 0.
    }

    public static String describe(@Nullable StackTraceElement frame) {
        return frame == null ? "an unknown place" : method(frame) + " (" + location(frame) + ")";
    }

    public static @Nullable Json json(@Nullable StackTraceElement frame) {
        if (frame == null) return null;
        return new Json()
                .put("method", frame.getClassName() + "." + frame.getMethodName())
                .put("file", frame.getFileName())
                .put("line", Math.max(frame.getLineNumber(), 0));
    }

    /** Tells whether a frame is neither the JDK's nor Treadle's. */
    public static boolean isProgram(StackTraceElement frame) {
        return FrameOwners.isProgram(frame);
    }

    /** Tells whether a frame is the program's, and of no library that is known. */
    public static boolean isApplication(StackTraceElement frame) {
        return isProgram(frame) && !FrameOwners.isLibrary(frame);
    }

    static boolean isJdk(StackTraceElement frame) {
        return JdkFrames.isJdk(frame);
    }
}
