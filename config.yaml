# Every setting and its default. Edit this file, or override some with --config or --configfile.

input: null                 # scans or features, as in docs/inputs.md; unset runs the simulated demo
output: results             # everything is written here
clinical: null              # the diagnosis table; unset reads BIDS sessions and participants files
brain_extraction: hd-bet    # hd-bet, or deepbet, which needs no download
hd_bet_weights: null        # a folder with 0.model and hippodeep.pt; unset downloads them once
device: auto                # for training: auto, cpu or cuda
seed: 0                     # for splits, training and bootstrap; imaging draws nothing at random

study:
  visit_months: [0, 6, 12, 24, 36]  # the visits that MCNet sees
  visit_tolerance_months: 3         # how far a scan may be from its visit
  horizon_months: 36                # conversion is predicted up to this month
  horizon_tolerance_months: 3       # demented by 36 + 3 is pMCI; still MCI at 36 - 3 is sMCI
  diagnosis_tolerance_days: null    # a scan takes the nearest diagnosis within 90; for OASIS-3, 365
  t1_tolerance_days: 365            # PET and fMRI use the nearest T1 within this
  diagnosis_names: {}               # your own codes, such as {"1": CN, "2": MCI, PD: null}
  exclude: []                       # people (sub-01), visits (sub-01_ses-M012) or file names
  extra_regions: []                 # columns of mri.tsv or pet.tsv that are regions despite their names
  modalities: [T1w, pet, bold]      # the others are left out; PET and fMRI need a T1
  baseline_only: false              # leave out every later scan
  without_scans: false              # take in the diagnosis table's people without a scan, for `risk`
  needs_diagnoses: true             # false accepts a table of scores without any diagnosis

t1:
  longitudinal: true        # anchor follow-ups on the baseline; false processes each visit alone
  voxel_mm: 1.0             # the grid that heads are resampled to
  warp_mm: 2.0              # the grid of the warp to the template

pet:
  window_minutes: [30, 60]  # after injection: the frames of a dynamic scan that are averaged
  reference: cerebellum     # cerebellum (its grey matter), global, or none for plain means
  grey_matter_only: true    # weight each region's voxels by their share of grey matter
  smooth_to_fwhm_mm: null   # a common resolution, such as ADNI's 8; unset leaves scans as they are
  scanner_fwhm_mm: 5.0      # the resolution that scans are taken to have before that smoothing
  level: null               # of ADNI's processing, raw to 8mm; unset takes the one most people have

fmri:
  task: rest                # the BIDS task label of the runs to use
  band_hz: [0.01, 0.1]      # band-pass; the low edge rises to 1 / dfc.window_s if that is higher
  motion_terms: 12          # 6 parameters; 12 adds their derivatives; 24 adds the squares of both
  max_mean_fd_mm: 0.5       # a run with a higher mean framewise displacement fails
  max_moving_share: 0.4     # and so does one in which more volumes than this move over 0.5 mm
  min_seconds: 240          # and so does a shorter one

dfc:
  window_s: 90              # length of a connectivity window
  stride_s: 6               # from one window to the next
  tapered: false            # weight a window's ends down (Tukey) rather than cut them square

mcnet:
  rounds: 10                # each person is tested in one round; fewer if a class is smaller
  covariates: []            # columns of the diagnosis table, taken at baseline, such as [age, sex]
  site_column: site         # the column of the diagnosis table that names a cohort or site
  outside_sites: []         # these are never trained on, and are scored as outside test sets
  min_visits: 1             # MRI visits that a person needs; the paper asks for 4
  layers: 3                 # stacked MinimalRNN cells per modality
  hidden: 128               # units in each
  imputation: multi-view    # or, as the paper compares with: forward, linear or none
  attention: true           # the two cross-attention blocks
  modality_heads: 4         # J: of the attention across modalities; must divide `hidden`
  visit_heads: 4            # J': of the attention across visits; must divide twice `hidden`
  dropout: 0.1              # before the prediction heads
  input_dropout: 0.5        # of the regions that the RNNs see
  estimation_weight: 10.0   # λ of the paper's Eq. 18
  adversarial_weight: 0.1   # ζ: the paper's 10, where its Eq. 9 sums 90 regions and ours averages
  prediction_weight: 1.0    # ξ
  visit_task_weight: 1.0    # of Eq. 15 within it
  ordinal_weight: 1.0       # of ordering CN, MCI and AD on the conversion score; the paper has none
  focal_weight: 0.3         # μ of Eq. 17: the weight of converters, against 1 - μ
  focal_gamma: 2.0          # γ
  learning_rate: 0.0005
  weight_decay: 0.0005
  batch_size: 128
  epochs: [15, 3, 30]       # of the three stages: imputation, prediction and, at most, end to end
  patience: 8               # the last ends after this many epochs without a better validation loss

bilstm:
  groups: [CN, MCI]         # the two diagnoses to tell apart; probabilities are of the second
  rounds: 5                 # each person is tested in one round
  static: true              # add a linear model of whole-run connectivity; false is the paper's
  hidden: 32                # units in each direction
  layers: 1                 # stacked LSTMs
  bidirectional: true       # false reads forwards only
  all_steps: true           # false classifies from the last step alone
  augment: true             # train on every crop of a run; false takes the first
  crop_windows: 30          # consecutive windows that the network sees at once
  dropout: 0.5
  l1: 0.0005                # penalty on the output layer's weights
  learning_rate: 0.001
  weight_decay: 0.0
  batch_size: 16            # scans, each with all its crops
  epochs: 60                # at most
  patience: 10              # training ends after this many epochs without a better validation loss

risk:                       # it also follows mcnet.site_column and mcnet.outside_sites
  scores: null              # columns of the diagnosis table; unset takes the usual ones that it has
  at_risk: null             # diagnoses to predict from; unset is [MCI], or [CN] if nobody has MCI
  thresholds: [0.2, 0.5]    # risks at which predictive values and net benefit are given
  rounds: 10                # each person is tested in one round

compare:                    # the target `compare`; each list is run beside the main model
  mcnet: [linear, ordinal-ridge, svm, boosting, mlp, gru-d, lstm-robust, ajrnn, drm,
          mcnet-forward, mcnet-linear,
          no-visit-task, no-attention, no-imputation, no-adversary, no-ordinal]
  bilstm: [motion-and-tr, static-svm, states-svm, variability-svm,
           paper-form, bilstm-last, full-lstm, stacked, no-augmentation, 16-units, 64-units]
  trials: 0                 # of a random search in each round, for every method alike
