import io
import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from fsdash.data.dataset import TEST, TRAIN
from fsdash.errors import Cancelled, InputError
from fsdash.extract.photos import open_photo
from fsdash.extract.previews import previewed_clips, thumbnail
from fsdash.extract.settings import ImageSettings
from fsdash.ingest.load import load_dataset
from fsdash.progress import Progress

transformers = pytest.importorskip("transformers")


def noise(seed, size=(48, 40)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8))


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resnet")
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    transformers.ResNetForImageClassification(config).save_pretrained(folder)
    transformers.ConvNextImageProcessorPil(
        size={"shortest_edge": 32}, crop_pct=0.8, image_mean=[0.2, 0.4, 0.6], image_std=[0.1, 0.2, 0.3]
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def folder(tmp_path):
    for number in range(7):
        path = tmp_path / "in" / ("cat" if number < 4 else "dog") / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        noise(number).save(path)
    return tmp_path / "in"


def reference(model, network):
    pixels = transformers.AutoImageProcessor.from_pretrained(model, backend="pil")(
        [noise(number) for number in range(7)], return_tensors="pt"
    )
    with torch.no_grad():
        return network.eval()(**pixels)


def test_images_travel_to_the_device_as_bytes(resnet):
    from fsdash.extract.encoder import Encoder

    assert Encoder(resnet, "cpu").prepare(noise(0)).dtype == np.uint8


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_rows_are_the_models_own_pooled_features(run, folder, resnet, batch_size):
    result, data = run("images", folder, ImageSettings(batch_size), model=resnet)
    expected = reference(resnet, transformers.AutoModel.from_pretrained(resnet)).pooler_output.flatten(1)
    assert data["X"] == pytest.approx(expected.numpy(), rel=1e-4, abs=1e-5)
    assert (result.rows, result.features) == (7, 16)
    assert data["ids"][4] == "dog/4.png"
    assert not {"clips", "groups", "blocks", "split"} & set(data)
    assert load_dataset(run.out).class_counts.tolist() == [4, 3]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_cpus_features(run, folder, resnet):
    on_gpu, on_cpu = (run("images", folder, model=resnet, device=name)[1]["X"] for name in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, rel=0.01, abs=0.01)


def test_a_label_file_and_split_folders_reach_the_data_set(run, folder, resnet, tmp_path):
    (folder / "cat").rename(folder / "train")
    (folder / "dog").rename(folder / "test")
    labels = tmp_path / "labels.csv"
    labels.write_text("file,label\n" + "".join(f"{number}.png,{'ab'[number % 2]}\n" for number in range(6)))
    result, data = run("images", folder, labels=labels, model=resnet)
    assert list(result.skipped) == ["test/6.png"]
    assert data["y"].tolist() == list("ababab")
    assert load_dataset(run.out).parts.tolist() == [TEST] * 2 + [TRAIN] * 4


def test_a_classifier_without_a_pooler_gives_its_class_token(run, folder, tmp_path):
    config = transformers.ViTConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, image_size=32
    )
    classifier, model = transformers.ViTForImageClassification(config), str(tmp_path / "vit")
    classifier.save_pretrained(model)
    transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(model)
    expected = reference(model, classifier.vit).last_hidden_state[:, 0]
    assert run("images", folder, model=model)[1]["X"] == pytest.approx(expected.numpy(), abs=1e-4)


TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


@pytest.mark.parametrize(("family", "processor"), [("ViTMAE", "ViT"), ("DINOv3ViT", "DINOv3ViT")])
def test_masked_autoencoders_and_dinov3_give_the_same_rows_each_time(
    run, folder, tmp_path, family, processor
):
    config = getattr(transformers, f"{family}Config")(image_size=64, initializer_range=0.5, **TINY)
    getattr(transformers, f"{family}Model")(config).save_pretrained(model := tmp_path / "model")
    settings = {"image_processor_type": f"{processor}ImageProcessor", "size": {"height": 64, "width": 64}}
    (model / "preprocessor_config.json").write_text(json.dumps(settings))
    first, second = (run("images", folder, model=str(model))[1]["X"] for _ in range(2))
    assert first == pytest.approx(second, abs=1e-4)
    assert first.std(axis=0).max() > 0.01


def test_a_model_that_does_not_resize_takes_mixed_sizes(run, folder, resnet, tmp_path):
    model = shutil.copytree(resnet, tmp_path / "model")
    transformers.ConvNextImageProcessorPil(do_resize=False).save_pretrained(model)
    noise(9, (70, 33)).save(folder / "cat" / "1.png")
    assert run("images", folder, model=str(model))[0].rows == 7


def test_unreadable_images_are_listed_and_rows_stay_with_their_names(run, folder, resnet):
    before = run("images", folder, model=resnet)[1]
    (folder / "cat" / "1.png").write_bytes((folder / "cat" / "1.png").read_bytes()[:900])
    (folder / "cat" / "2.png").write_text("not an image")
    (folder / "dog" / "link.png").symlink_to("nowhere")
    noise(0, (500, 2)).save(folder / "dog" / "sliver.png")
    noise(0).save(folder / "cover.png")
    result, data = run("images", folder, model=resnet)
    assert list(result.skipped) == ["cat/1.png", "cat/2.png", "cover.png", "dog/link.png", "dog/sliver.png"]
    assert data["X"] == pytest.approx(before["X"][np.isin(before["ids"], data["ids"])], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("size", [(1, 1), (3, 3), (40, 3), (1, 40)])
def test_sides_that_look_like_channels_are_not_mistaken_for_them(run, tmp_path, resnet, size):
    Image.new("RGB", size, "teal").save(tmp_path / "odd.png")
    Image.new("RGB", (40, 40), "teal").save(tmp_path / "usual.png")
    odd, usual = run("images", tmp_path, model=resnet)[1]["X"]
    assert odd == pytest.approx(usual, rel=1e-4, abs=1e-5)


def test_each_row_has_its_own_thumbnail(run, folder, resnet):
    Image.new("RGB", (1024, 512), (200, 30, 30)).save(folder / "dog" / "red.jpg")
    run("images", folder, model=resnet)
    small = Image.open(io.BytesIO(thumbnail(run.out, "dog/red.jpg")))
    assert small.size == (128, 64)
    assert small.getpixel((5, 5)) == pytest.approx((200, 30, 30), abs=4)
    assert thumbnail(run.out, "dog/none.jpg") is None
    assert previewed_clips(run.out) == []


def test_a_rotated_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    noise(0).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(open_photo(tmp_path / "a.png", 32), noise(0))


@pytest.mark.parametrize(
    ("mode", "stored", "options", "shown"),
    [
        ("L", 90, {}, (90, 90, 90)),
        ("1", 1, {}, (255, 255, 255)),
        ("I;16", 90 * 257, {}, (90, 90, 90)),
        ("RGBA", (10, 20, 30, 0), {}, (255, 255, 255)),
        ("LA", (0, 51), {}, (204, 204, 204)),
        ("P", 0, {"transparency": 0}, (255, 255, 255)),
        ("CMYK", (255, 0, 0, 0), {"format": "TIFF"}, (0, 255, 255)),
    ],
)
def test_every_colour_mode_looks_as_a_viewer_shows_it(tmp_path, mode, stored, options, shown):
    Image.new(mode, (8, 8), stored).save(tmp_path / "a.png", **options)
    assert open_photo(tmp_path / "a.png", 32).getpixel((0, 0)) == shown


def test_floating_point_grey_is_stretched_over_its_range(tmp_path):
    Image.fromarray(np.float32([[-1, 0.2, 1]])).save(tmp_path / "a.tif")
    assert np.asarray(open_photo(tmp_path / "a.tif", 32))[0, :, 0].tolist() == [0, 153, 255]


def edit_config(model, **changes):
    path = model / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("route", ["plain", "config", "index"])
def test_pickled_weights_are_never_opened(run, folder, resnet, tmp_path, monkeypatch, route):
    model = shutil.copytree(resnet, tmp_path / "model")
    (model / "model.safetensors").unlink()
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save({}, model / name)
    if route == "config":
        edit_config(model, transformers_weights="adapter_model.bin")
    if route == "index":
        index = {"metadata": {}, "weight_map": {"weight": "pytorch_model.bin"}}
        (model / "model.safetensors.index.json").write_text(json.dumps(index))
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was opened"))
    with pytest.raises(InputError, match="pickles are never loaded"):
        run("images", folder, model=str(model))


def test_a_models_own_code_is_never_run(run, folder, resnet, tmp_path):
    model = shutil.copytree(resnet, tmp_path / "model")
    (model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    edit_config(model, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(InputError, match="custom code"):
        run("images", folder, model=str(model))
    assert not (tmp_path / "ran").exists()


def test_missing_weights_or_folder_are_refused(run, folder, resnet, tmp_path):
    model = shutil.copytree(resnet, tmp_path / "model")
    edit_config(model, depths=[1, 2])
    with pytest.raises(InputError, match="lacks weights"):
        run("images", folder, model=str(model))
    with pytest.raises(InputError, match="no such folder"):
        run("images", folder, model=str(tmp_path / "absent"))


def test_stop_leaves_no_file(run, folder, resnet):
    seen = []
    progress = Progress(lambda done, *_: seen.append(done), lambda: any(seen))
    with pytest.raises(Cancelled):
        run("images", folder, ImageSettings(batch_size=2), progress, model=resnet)
    assert list(run.out.parent.iterdir()) == []
