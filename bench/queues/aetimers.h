/* Each of our strategies is measured as a program has it that copies the queue with that as its
 * default: the queue's calls reach it directly. The build puts this before each file of timers/. */
extern const struct aeTimerStrategy *const aeMeasuredStrategy;
#define AE_DIRECT_STRATEGY (*aeMeasuredStrategy)
