package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.FrameOwners;
import dev.treadle.internal.jdk.JdkFrames;

/** Names places in code as a trace shows them, such as {@code Shop.order:51}. */
final class FrameLabels {
    /** The compiler names a lambda's method with this, then the method that it is written in, then a number. */
    private static final String LAMBDA = "lambda$";

    private FrameLabels() {}

    static String method(StackTraceElement frame) {
        String type = frame.getClassName();
        String method = frame.getMethodName();
        int number = method.lastIndexOf('$');
        if (method.startsWith(LAMBDA) && number > LAMBDA.length()) method = method.substring(LAMBDA.length(), number);
        return type.substring(type.lastIndexOf('.') + 1) + "." + method;
    }

    static String line(StackTraceElement frame) {
        return frame.getLineNumber() > 0 ? method(frame) + ":" + frame.getLineNumber() : method(frame);
    }

    /** Names the innermost of the frames that say most about who waits. The stack is not empty. */
    static String waiter(StackTraceElement[] stack) {
        StackTraceElement best = stack[0];
        int most = 0;
        for (StackTraceElement frame : stack) {
            int rank = rank(frame);
            if (rank <= most) continue;
            most = rank;
            best = frame;
        }
        return line(best);
    }

    /** The program's own code comes first, then a library, then a server or client of the JDK's, then a call to wait. */
    private static int rank(StackTraceElement frame) {
        if (FrameOwners.isProgram(frame)) return FrameOwners.isLibrary(frame) ? 3 : 4;
        if (FrameOwners.isRuntime(frame) || JdkFrames.isPlumbing(frame)) return 0;
        return FrameOwners.isApi(frame) || JdkFrames.isBasic(frame) ? 1 : 2;
    }
}
