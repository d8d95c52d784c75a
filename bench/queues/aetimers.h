/* Each of our strategies is measured as a program has it that copies the queue with that one alone:
 * the queue's calls reach it directly. The build puts this before each file of timers/. */
extern const struct aeTimerStrategy *const aeMeasuredStrategy;
#define AE_ONLY_STRATEGY (*aeMeasuredStrategy)
