package dev.treadle.internal.weave;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Code as {@code javac} writes it, with the number of checks that each method should get. It is never run. */
@SuppressWarnings({"unused", "LoopConditionChecker", "UnnecessaryLambda"})
final class Shapes {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Checks {
        int value();
    }

    interface Node {
        int size();

        int accept(Shapes visitor);
    }

    volatile boolean stop;
    int field;

    @Checks(1)
    void endless() {
        while (true) {}
    }

    @Checks(1)
    void spinsWithCounter() {
        for (int i = 0; !stop; i++) field = i;
    }

    @Checks(1)
    void spinsRoundAnArray(int[] flags) {
        int i = 0;
        while (flags[i++ & 7] == 0) {}
    }

    @Checks(1)
    void stepsOnlySometimes(int n) {
        for (int i = 0; i < n; ) {
            if (stop) i++;
        }
    }

    @Checks(1)
    void resetsItsCounter(int n) {
        for (int i = 0; i < n; i++) {
            if (i == 5) i = 0;
        }
    }

    @Checks(1)
    void testsOnlySometimes(int n) {
        for (int i = 0; ; i++) {
            if (stop && i > n) break;
        }
    }

    @Checks(1)
    void countsInALong(long n) {
        for (long i = 0; i < n; i++) field++;
    }

    @Checks(1)
    void countedWithCall(List<String> list) {
        for (int i = 0; i < 10; i++) list.add("");
    }

    @Checks(1)
    void endlessAroundCounted(int[] a) {
        while (true) {
            for (int i = 0; i < a.length; i++) a[i]++;
        }
    }

    @Checks(1)
    void sharesItsHead(int i, int n) {
        while (true) {
            while (i < n) i++;
        }
    }

    @Checks(2)
    void multiplies(double[][] a, double[][] b, double[][] c, int n) {
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < n; k++) {
                for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
            }
        }
    }

    @Checks(0)
    void countedInManyWays(int[] a, int n, int step, String text) {
        for (int value : a) field += value;
        for (int i = n - 1; i >= 0; i--) a[i] = Math.max(a[i], 0);
        for (int i = 0; i < n / 2; i += step) a[i] = twice(a[i]);
        for (int i = 0; i < n; i += 1000) a[i] = 0;
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) == ' ') continue;
            field++;
        }
        int j = 0;
        while (a[j] < n) j++;
        do {
            a[j] = 0;
        } while (--j > 0);
    }

    @Checks(0)
    String callsOnlyOnItsWayOut(char[] text) {
        for (int i = 0; i < text.length; i++) {
            if (text[i] == '"') return new String(text, 0, i);
            if (text[i] == 0) throw new IllegalArgumentException("at " + i);
        }
        return "";
    }

    @Checks(2)
    void callsInTwoBranches(int[] a, List<String> list) {
        for (int value : a) {
            if (value < 0) list.clear();
            else if (value > 0) list.add("");
        }
    }

    @Checks(0)
    void countsInAField(int[] a) {
        while (true) {
            if (field >= a.length) return;
            a[field++] = 0;
        }
    }

    @Checks(1)
    void spinsWithCounterInAField() {
        while (!stop) field++;
    }

    @Checks(0)
    void partitions(int[] a, int low, int high, int pivot) {
        while (low <= high) {
            while (a[low] < pivot) low++;
            while (a[high] > pivot) high--;
            a[low++] = a[high--];
        }
    }

    @Checks(1)
    void scansBackAndForth(int[] a, int at) {
        while (at < a.length) {
            while (a[at] > 0) at++;
            at -= 2;
        }
    }

    @Checks(1)
    void scansUntilStopped(int[] a, int at) {
        while (!stop) {
            int start = at;
            while (a[at] > start) at++;
        }
    }

    @Checks(0)
    int visitsOneOfTwo(Node left, Node right) {
        if (stop) return left.accept(this);
        return field > 0 ? right.accept(this) : left.accept(this);
    }

    @Checks(1)
    int visitsOneOrBoth(Node left, Node right) {
        int sum = stop ? left.accept(this) : 0;
        return sum + right.accept(this);
    }

    @Checks(1)
    void recursesPastALoopsCheck(int depth) {
        while (!stop) {
            if (depth > 0) recursesPastALoopsCheck(depth - 1);
        }
        if (depth > 1) recursesPastALoopsCheck(depth - 2);
    }

    @Checks(2)
    void recursesRoundItsFirstCheck(int depth) {
        if (stop) recursesRoundItsFirstCheck(depth - 1);
        if (depth > 1) recursesRoundItsFirstCheck(depth - 2);
    }

    @Checks(0)
    static int twice(int value) {
        return 2 * value;
    }

    @Checks(1)
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    @Checks(1)
    static boolean even(int n) {
        return n == 0 || odd(n - 1);
    }

    @Checks(1)
    static boolean odd(int n) {
        return n != 0 && even(n - 1);
    }

    @Checks(0)
    static int callsRecursion() {
        return fibonacci(3);
    }

    @Checks(1)
    int visit(Node left, Node right) {
        return left.accept(this) + right.accept(this);
    }

    @Checks(0)
    int compare(Node left, Node right) {
        return left.size() - right.size();
    }

    @Checks(1)
    int throughFunction(IntUnaryOperator self, int n) {
        return self.applyAsInt(n - 1) + self.applyAsInt(n - 2);
    }

    @Checks(0)
    void streams() {
        IntStream.range(0, 9).map(Shapes::twice).forEach(this::calledByTheJdk);
    }

    @Checks(1)
    void calledByTheJdk(int value) {
        System.out.println(value);
    }

    /** A frame names the {@code new} that starts this loop, and must go on naming it and not its check. */
    @Checks(1)
    void startsWithNew() {
        do {
            new StringBuilder(stop ? "a" : "b").reverse();
        } while (!stop);
    }
}
